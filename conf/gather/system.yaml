description: Any Linux machine, with its whole system log.
include: basics
items:
  - {name: report-lspci-all.txt, run: lspci -nnk}
  - {name: report-lsblk.txt, run: lsblk}
  - {name: report-df.txt, run: df -k}
  - {name: report-ps.txt, run: ps auxww 2>/dev/null || ps}
  - {name: report-ip.txt, needs: ip, run: ip address && ip route}
  - {name: report-failed-units.txt, needs: /run/systemd/system, run: systemctl --failed --no-pager}
  - name: report-packages.txt
    run: dpkg-query -W 2>/dev/null || rpm -qa 2>/dev/null || apk info -v
  - {name: report-proc-mounts.txt, file: /proc/mounts}
  - {name: report-proc-vmstat.txt, file: /proc/vmstat}
  - name: report-perf-settings.txt
    run: grep -H . /proc/sys/kernel/perf_* /proc/sys/kernel/kptr_restrict
  - name: syslog
    file: [/var/log/syslog, /var/log/messages]
    needs: journalctl
    run: journalctl --no-pager -o short-iso -n 200000 ${DUTPROF_SINCE:+--since "@$DUTPROF_SINCE"}
    keep: tail

findings:
  - {title: Full file systems, in: report-df.txt, match: '^(?!/dev/loop)/dev/.* 100% /'}
