from lab.logs import AMD, SAVU


def write_seeds(corpus):
    for log in [*AMD.iterdir(), *SAVU.iterdir()]:
        (corpus / log.name).write_bytes(log.read_bytes())
    (corpus / "to_merge").write_text("".join(f"L {n * n} M C INFO a\n" for n in range(210)))
