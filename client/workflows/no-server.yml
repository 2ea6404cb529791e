# The steps of action.yml where there is no daemon: GitHub's artifacts carry the results, and its cache carries the
# compile store and the history. `weft step prepare` gave the inputs; an empty one means that there is nothing to carry.
name: weft with no daemon
description: A part of weft's action

inputs:
  store: {description: The compile store's cache key}
  store-earlier: {description: How the keys of earlier stores start}
  history: {description: The history's cache key}
  history-earlier: {description: How the keys of earlier histories start}
  download: {description: A pattern for the artifacts that this step reads}
  upload: {description: The name of the artifact with this step's results}

outputs:
  run: {description: As in action.yml, value: "${{ steps.perform.outputs.run }}"}
  matrix: {description: As in action.yml, value: "${{ steps.perform.outputs.matrix }}"}
  empty: {description: As in action.yml, value: "${{ steps.perform.outputs.empty }}"}
  stages: {description: As in action.yml, value: "${{ steps.perform.outputs.stages }}"}
  matrices: {description: As in action.yml, value: "${{ steps.perform.outputs.matrices }}"}
  built: {description: As in action.yml, value: "${{ steps.perform.outputs.built }}"}
  unfinished: {description: As in action.yml, value: "${{ steps.perform.outputs.unfinished }}"}

runs:
  using: composite
  steps:
    - if: inputs.store != ''
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/weft-step/store
        key: ${{ inputs.store }}
        restore-keys: ${{ inputs.store-earlier }}

    - uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/weft-step/history
        key: ${{ inputs.history }}
        restore-keys: ${{ inputs.history-earlier }}

    - if: inputs.download != ''
      uses: actions/download-artifact@v4
      with:
        pattern: ${{ inputs.download }}
        merge-multiple: true
        path: ${{ runner.temp }}/weft-step/in

    # The runner has read this file by now, and a build must not find it in its source.
    - id: perform
      shell: bash
      run: |
        rm -r .weft-action
        exec "$RUNNER_TEMP/weft-bin/weft" step perform "$RUNNER_TEMP/weft-step"

    - if: always() && inputs.upload != ''
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.upload }}
        path: ${{ runner.temp }}/weft-step/out
        include-hidden-files: true
        if-no-files-found: ignore

    # What a failed build compiled is worth as much.
    - if: always() && steps.perform.outputs.save == 'store'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/weft-step/store
        key: ${{ inputs.store }}

    - if: always() && steps.perform.outputs.save == 'history'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/weft-step/history
        key: ${{ inputs.history }}
