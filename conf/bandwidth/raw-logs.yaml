# What --raw-logs counts: the events of bw-collect.py (github.com/intel/PerTaskMemBWMonitoring),
# under its names and in its order. INDEX is a controller's number. Those with PMM or PMEM in their
# names are counted with --pmem only.
format: 1
cpus: ^GenuineIntel-6-55(-|$)
pmu: ^uncore_imc_(\d+)$
unc:
  - uncore_imc_INDEX/event=0x10,umask=0x0,name=UNC_M_RPQ_INSERTS_IMC_INDEX/
  - uncore_imc_INDEX/event=0x20,umask=0x0,name=UNC_M_WPQ_INSERTS_IMC_INDEX/
  - uncore_imc_INDEX/event=0xe3,umask=0x0,name=UNC_M_PMM_RPQ_INSERTS_IMC_INDEX/
  - uncore_imc_INDEX/event=0xe7,umask=0x0,name=UNC_M_PMM_WPQ_INSERTS_IMC_INDEX/
task:
  - cpu/event=0xbb,umask=0x1,offcore_rsp=0x7bc0007f7,name=OCR_READ_DRAM/
  - cpu/event=0xbb,umask=0x1,offcore_rsp=0x783c007f7,name=OCR_READ_PMEM/
  - cpu/event=0xb7,umask=0x1,offcore_rsp=0x3f83c00002,name=OCR_WRITE_PMEM/
  - &stores cpu/event=0xd0,umask=0x82,name=MEM_INST_RETIRED.ALL_STORES/
system:
  - *stores
