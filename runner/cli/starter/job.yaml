# yaml-language-server: $schema=jobspec.schema.json
# Check it: runner validate job.yaml    Preview it: runner plan job.yaml    Run it: runner apply job.yaml

input: list.txt          # or a folder or glob of documents, with: operations: [ToText, POS]
output: out/report.html  # with out/report.jsonl, and the results in out/report_files/
n: 1                     # lines per worker

nlp:
  language: en
  models: default        # downloaded on first use; or a folder laid out like stanza_resources
  precision: fast        # or exact, which is stock Stanza

pdf:
  # pages: 2-5           # unset: all pages for ToText and ToHTML, the first for ToImage
  dpi: 150

fleet:
  provider: local        # nothing costs money unless this says aws
  # max_workers: 6
  # max_cost: 5          # US dollars; the job then stops and reports what it has
  # aws:
  #   region: us-east-1
  #   spot: true
