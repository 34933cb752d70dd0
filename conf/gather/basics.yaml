description: The machine and its kernel. The other profiles include it.
items:
  - {name: report-lshw.txt, run: lshw}
  - {name: report-top.txt, run: top -b -n 1}
  - {name: report-lscpu.txt, run: lscpu}
  - {name: report-uname.txt, run: uname -a}
  - {name: report-uptime.txt, run: uptime}
  - {name: report-dmesg.txt, run: dmesg, keep: tail}
  - {name: report-os-release.txt, file: [/etc/os-release, /usr/lib/os-release, /etc/lsb-release]}
  - name: report-machine.txt  # on EC2, the instance's type and id
    needs: /sys/class/dmi/id
    run: cd /sys/class/dmi/id && grep -s . sys_vendor product_name board_asset_tag bios_version; true
  - {name: report-proc-cmdline.txt, file: /proc/cmdline}
  - {name: report-proc-cpuinfo.txt, file: /proc/cpuinfo}
  - {name: report-proc-filesystems.txt, file: /proc/filesystems}
  - {name: report-proc-interrupts.txt, file: /proc/interrupts}
  - {name: report-proc-iomem.txt, file: /proc/iomem}
  - {name: report-proc-loadavg.txt, file: /proc/loadavg}
  - {name: report-proc-meminfo.txt, file: /proc/meminfo}
  - {name: report-proc-modules.txt, file: /proc/modules}
  - {name: report-proc-mtrr.txt, file: /proc/mtrr}
  - {name: report-proc-version.txt, file: /proc/version}
  - name: report-edac.txt
    needs: /sys/devices/system/edac/mc/mc0
    run: grep -H . /sys/devices/system/edac/mc/mc*/[cu]e_count

findings:
  - title: Hardware errors
    match: '\[Hardware Error\]|Machine check events logged|PCIe Bus Error|AER: (?:Unc|C)orrect'
  - title: ECC errors
    match: 'EDAC \w+: \d+ [CU]E |/[cu]e_count:[1-9]'
  - title: Out-of-memory kills
    match: '[Oo]ut of memory: Kill'
  - title: Kernel crashes and stalls
    match: 'Kernel panic|kernel BUG at|BUG: (?:unable|kernel NULL|soft lockup)|Oops: |blocked for more than \d+ seconds'
  - title: Disk errors
    match: 'I/O error, dev |EXT4-fs error|Remounting filesystem read-only'
  - title: The driver on disk differs from the loaded one
    in: report-*-driver.txt
    match: '^loaded: (?!none)(\S+), on disk: (?!\1$)'
