# yaml-language-server: $schema=../schemas/jobspec.schema.json
# All six operations, offline. The small test models keep it quick; they are not for real work.
input: sample.txt
output: ../out/sample.html
n: 3
nlp:
  models: ../tests/models
