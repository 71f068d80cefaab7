"""The fleet on AWS: SQS, S3 and EC2 Auto Scaling. The only importer of boto3."""
