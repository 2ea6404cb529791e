# The workflows and pipelines that `weft init --worker` writes.
foreach(provider github azure)
  foreach(worker worker agentless)
    weft_embed(weft_client ${provider}_${worker} "${PROJECT_SOURCE_DIR}/client/workers/${provider}/weft-${worker}.yml")
  endforeach()
endforeach()
# And the template that `weft init --workflow` writes beside its pipeline.
weft_embed(weft_client azure_no_server "${PROJECT_SOURCE_DIR}/client/workflows/azure-no-server.yml")
