- id: cachelint
  name: cachelint
  description: Finds what breaks LLM prompt caching, and what it costs.
  entry: cachelint check --force-exclude
  language: python
  # An edit to a helper, a template or a setting, or a deleted file, can break a request in a file that is not staged.
  pass_filenames: false
  always_run: true
  require_serial: true
