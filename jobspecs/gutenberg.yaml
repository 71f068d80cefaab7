# yaml-language-server: $schema=../schemas/jobspec.schema.json
# Three analyses of three books, with Stanza's published English models.
input: gutenberg.txt
output: ../out/gutenberg.html
n: 3
