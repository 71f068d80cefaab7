# yaml-language-server: $schema=../schemas/jobspec.schema.json
# The same books on Spot instances. Bake an image first: runner bake jobspecs/gutenberg-aws.yaml
input: gutenberg.txt
output: ../out/gutenberg-aws.html
n: 3
fleet:
  provider: aws
  max_cost: 1
  aws:
    spot: true
