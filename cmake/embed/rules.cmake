# The built-in rules of the diagnosis.
foreach(subject context machine build network setup)
  weft_embed(weft_supervisor ${subject}_rules "${PROJECT_SOURCE_DIR}/runners/supervisor/diagnosis/rules/${subject}.yml")
endforeach()
