name: cachelint
description: Finds what breaks LLM prompt caching, annotates the lines, and reports the cost.
branding:
  icon: dollar-sign
  color: green

inputs:
  args:
    description: Paths and options for `cachelint check`, separated by spaces.
    default: ""
  since:
    description: A commit to compare with. Only findings that it does not have are reported.
    default: ""
  working-directory:
    description: The folder to run in.
    default: "."
  sarif-file:
    description: Also write SARIF to this file, relative to the working directory.
    default: ""
  comment:
    description: Keep one comment with the summary on the pull request. Needs write access to pull requests.
    default: "false"
  token:
    description: The token that writes the comment.
    default: ${{ github.token }}
  python-version:
    description: The Python that runs cachelint, 3.15 or later. It need not be the project's.
    default: "3.15"

outputs:
  exit-code:
    description: 0 when clean, 1 with findings, 2 after an error.
    value: ${{ steps.lint.outputs.exit-code }}
  summary-file:
    description: The path of the Markdown summary.
    value: ${{ steps.lint.outputs.summary-file }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false

    - name: Install cachelint
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/cachelint"
        "$RUNNER_TEMP/cachelint/bin/pip" install --quiet "$GITHUB_ACTION_PATH"

    - id: lint
      name: Lint
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        ARGS: ${{ inputs.args }}
        SINCE: ${{ inputs.since }}
        SARIF_FILE: ${{ inputs.sarif-file }}
      run: |
        read -r -a words <<< "${ARGS//$'\n'/ }"
        check=("$RUNNER_TEMP/cachelint/bin/cachelint" check "${words[@]}")
        if [ -n "$SINCE" ]; then
          git rev-parse --quiet --verify --end-of-options "$SINCE^{commit}" > /dev/null ||
            git fetch --quiet --no-tags --depth=1 --end-of-options origin "$SINCE"
          check+=("--since=$SINCE")
        fi
        status=0
        "${check[@]}" --format github || status=$?
        echo "exit-code=$status" >> "$GITHUB_OUTPUT"
        if [ "$status" -le 1 ]; then
          "${check[@]}" --exit-zero --format markdown --output-file "$RUNNER_TEMP/cachelint.md"
          echo "summary-file=$RUNNER_TEMP/cachelint.md" >> "$GITHUB_OUTPUT"
          if [ -n "$SARIF_FILE" ]; then
            "${check[@]}" --exit-zero --format sarif --output-file "$SARIF_FILE"
          fi
        fi

    - name: Comment on the pull request
      if: inputs.comment == 'true' && github.event.pull_request.number && steps.lint.outputs.summary-file
      shell: bash
      env:
        GH_TOKEN: ${{ inputs.token }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
        SUMMARY_FILE: ${{ steps.lint.outputs.summary-file }}
      run: |
        issues="repos/$GITHUB_REPOSITORY/issues"
        ours='.[] | select(.user.type == "Bot" and (.body | startswith("<!-- cachelint -->"))) | .id'
        earlier=$(gh api --paginate "$issues/$PULL_REQUEST/comments" --jq "$ours" | tail -n 1) || earlier=""
        if [ -n "$earlier" ]; then
          request=(--method PATCH "$issues/comments/$earlier")
        else
          request=(--method POST "$issues/$PULL_REQUEST/comments")
        fi
        gh api --silent "${request[@]}" --field "body=@$SUMMARY_FILE" ||
          echo "::notice::The comment could not be written, as on a pull request from a fork. See the job summary."

    - name: Pass or fail
      shell: bash
      env:
        STATUS: ${{ steps.lint.outputs.exit-code }}
      run: exit "$STATUS"
