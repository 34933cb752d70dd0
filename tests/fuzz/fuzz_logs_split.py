from lab.logs import AMD


def write_seeds(corpus):
    for log in AMD.iterdir():
        (corpus / log.name).write_bytes(log.read_bytes())
    pasted = (AMD / "prefix_mpirun.log").read_text().replace(" ", "\u00a0").replace("\n", "\r")
    (corpus / "pasted").write_bytes(pasted.encode())
    (corpus / "utf16").write_bytes((AMD / "prefix_journal.log").read_text().encode("utf-16"))
