"""Seeds: a URL of each kind, and an error from S3."""
SEEDS = ["a/b", "file:///a%20b/c", "s3://b/c d", "gs://b/c/", "https://[::1]:1/a%2b/b?c=/#d",
         ' <?xml version="1.0"?><Error><Code>A&amp;</Code><B/></Error>']


def write_seeds(corpus):
    for number, seed in enumerate(SEEDS):
        (corpus / f"seed-{number}").write_text(seed)
