# shellcheck shell=bash
# What ./dev needs from Debian and conda-forge, and how it gets it.
# shellcheck disable=SC2034  # ./dev reads the lists

BUILD_PACKAGES=(gcc libc6-dev make cmake pkg-config libglib2.0-dev libjansson-dev libyaml-dev
    libssh-dev libcurl4-openssl-dev libssl-dev libbz2-dev libzstd-dev zlib1g-dev liblzma-dev
    libarchive-dev libelf-dev libdw-dev)
DEMO_PACKAGES=(python3 linux-perf openssh-client libnss-wrapper libwrap0 bzip2 procps)
AFDO_PACKAGES=(clang-19 llvm-19)
TEST_PACKAGES=(python3-pytest python3-pytest-xdist python3-pytest-timeout python3-yaml
    python3-jsonschema python3-cryptography python3-selenium chromium chromium-driver
    libtomcrypt1 libtommath1 busybox tcsh fish sudo lbzip2 zstd xz-utils mawk autofdo time git
    curl file dpkg-dev man-db)
SLURM_PACKAGES=(python3-pytest python3-pytest-timeout python3-yaml libmunge2 libgcrypt20 libhwloc15
    libnuma1 liblz4-1 libpam0g libreadline8 libdbus-1-3 libjson-c5)
SLURM_DAEMONS=(munge slurmctld slurmd slurm-client slurm-wlm-basic-plugins)
FUZZ_PACKAGES=(clang-19 libclang-rt-19-dev)
LINT_PACKAGES=(clang-format clang-tidy shellcheck flake8 git)

is_installed() {
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null)" = installed ]
}

as_root() {
    if [ "$(id -u)" = 0 ]; then
        "$@"
    else
        say "Using sudo for: $*"
        sudo "$@"
    fi
}

refresh_package_lists() {
    [ -n "${lists_are_fresh:-}" ] || as_root apt-get update -qq
    lists_are_fresh=1
}

install_packages() {
    local package missing=()
    command -v dpkg-query >/dev/null || {
        say "This is not Debian, so make sure yourself that you have: $*"
        return
    }
    for package; do
        is_installed "$package" || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    say "Installing ${missing[*]}"
    refresh_package_lists
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Installing a server would start it as a system service, so servers are only unpacked.
unpack_packages() {
    local package download
    for package; do
        [ ! -e "$DUTPROF_TOOLS/unpacked/$package" ] || continue
        say "Unpacking $package into $DUTPROF_TOOLS, without installing it"
        download=$(mktemp -d)
        chmod 777 "$download" # apt downloads as a user of its own
        (cd "$download" && apt-get download -qq "$package" 2>/dev/null) || {
            refresh_package_lists
            (cd "$download" && apt-get download -qq "$package")
        }
        mkdir -p "$DUTPROF_TOOLS/unpacked"
        dpkg -x "$download"/*.deb "$DUTPROF_TOOLS"
        rm -r "$download"
        touch "$DUTPROF_TOOLS/unpacked/$package"
    done
}

# Debian has no MinIO. Without it the tests that need it are skipped, or fail under CI=true.
install_minio() {
    local client
    [ ! -x "$DUTPROF_TOOLS/minio/bin/minio" ] || return 0
    for client in micromamba mamba conda; do
        command -v "$client" >/dev/null || continue
        say "Installing MinIO from conda-forge into $DUTPROF_TOOLS"
        "$client" create -y -q -p "$DUTPROF_TOOLS/minio" --override-channels -c conda-forge \
            minio-server >/dev/null
        return
    done
    say "No micromamba, mamba or conda here, so the tests that need MinIO cannot run"
}
