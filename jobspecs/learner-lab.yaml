# yaml-language-server: $schema=../schemas/jobspec.schema.json
# AWS Academy Learner Lab: no IAM calls, On-Demand only, sizes up to large, 9 instances in all.
input: gutenberg.txt
output: ../out/learner-lab.html
n: 3
fleet:
  provider: aws
  max_workers: 6
  max_cost: 2
  aws:
    region: us-east-1
    instance_profile: LabInstanceProfile
    instance_types: [m7g.large]
    spot: false
    max_instances: 9
