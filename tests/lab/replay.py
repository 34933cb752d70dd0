"""A stand-in for perf record, for tests that need one known recording."""
import shutil
import struct


def replay(device, recording):
    """Makes the device's perf play a recording, and returns the commands that advance it."""
    data = bytearray(recording.read_bytes())
    start, size = struct.unpack_from("<QQ", data, 40)
    data[48:56] = bytes(8)
    edges = [0, *(start + size * quarter // 4 for quarter in range(1, 5))]
    parts = [recording.with_suffix(f".{number}") for number in range(4)]
    for part, first, end in zip(parts, edges, edges[1:]):
        part.write_bytes(data[first:end])
    device.add_program("perf", f"""[ "$1$2" = record-o ] || exec {shutil.which("perf")} "$@"
        trap 'cat {recording} 1<>perf.data; exit 143' TERM
        cat {parts[0]} >perf.data
        exec 3<>control 4<>ack
        while read -r _ <&3; do echo ack >&4; done""")
    return [f'cat {part} >>"$DUTPROF_RECORDING"' for part in parts[1:]]
