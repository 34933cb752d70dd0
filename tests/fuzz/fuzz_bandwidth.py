SEEDS = [
    "1.000000000;a\nb-12;100;;OCR_READ_DRAM;1;50.00;;\n"
    "1.000000000;S0;1;5,25;MiB;uncore_imc/cas_count_read/;1;100,00\n"
    "2.000000000;<not counted>;;uncore_imc_0/event=4,umask=0xc/;0;0.00\n",
    " Performance counter stats for process id '7':\n 1,000 MEM_INST_RETIRED.ALL_STORES (9.00%)\n"
    " 5 ns duration_time\n 7 arm_cmn_0/hnf_mc_retries/\n 1.000000001 seconds time elapsed\n",
    '{"interval": 1.5, "thread": "a-1", "counter-value": "1.0", "unit": "", "event": "hif_rd"}\n',
]


def write_seeds(folder):
    for index, text in enumerate(SEEDS):
        (folder / f"seed{index}").write_text(text)
