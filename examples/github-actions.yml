# Copy to .github/workflows/triage.yml, and examples/.mcp.json to the root of the same repository.
name: Triage a ticket

on:
  workflow_dispatch:
    inputs:
      ticket:
        description: The ticket's number
        type: number
        required: true

permissions:
  contents: read

jobs:
  triage:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Install
        env:
          SOURCE: ${{ vars.TRIAGE_SOURCE }} # git+https://HOST/OWNER/REPOSITORY@TAG
        run: pipx install "$SOURCE"
      - name: Triage
        env:
          TICKET: ${{ inputs.ticket }}
          TRIAGE_URL: ${{ vars.TRIAGE_URL }}
          TRIAGE_TOKEN: ${{ secrets.TRIAGE_TOKEN }}
        # Add --post, with a write token, to leave the report on the ticket as a private note.
        run: triage-agent triage --mcp-config .mcp.json --format markdown -- "$TICKET" >> "$GITHUB_STEP_SUMMARY"
