#!/bin/sh
# Takes a fresh checkout to a working isel in build/. Where there is apt-get, it installs the
# packages that are missing; elsewhere it lists them.
set -eu

usage() {
    cat <<'END'
Usage: ./setup.sh COMMAND [CONFIGURE-ARGUMENT]...
  build     build isel in build/; needs no clang or QEMU
  demo      build it, then compile an example for each target and run it
  test      build it, then run the tests
  bench     build it, then compare it with llc; takes a quarter of an hour
  packages  only install what those need
END
}

OLDEST_CLANG=14
NEWEST_CLANG=26

have() {
    command -v "$1" >/dev/null 2>&1
}

have_llvm_tool() {
    for version in $(seq "$OLDEST_CLANG" "$NEWEST_CLANG"); do
        have "$1-$version" && return
    done
    have "$1" && [ "$("$1" --version | grep -Eo '[0-9]+' | head -n 1)" -ge "$OLDEST_CLANG" ]
}

have_qemu() {
    have "qemu-$1" || have "qemu-$1-static"
}

have_libgcc() {
    for library in /usr/lib/gcc*/"$1"/*/libgcc.a; do
        [ -e "$library" ] && return
    done
    return 1
}

have_c_library() {
    echo '#include <stdio.h>' | "${CC:-cc}" -E - >/dev/null 2>&1
}

# These three print Debian's names for what is missing. N stands for the newest version on offer.
missing_for_build() {
    have "${CC:-cc}" || echo gcc
    have_c_library || echo libc6-dev
    for program in make autoconf automake flex bison pkg-config; do
        have "$program" || echo "$program"
    done
    have libtoolize || echo libtool
    pkg-config --exists libxml-2.0 2>/dev/null || echo libxml2-dev
    pkg-config --exists z3 2>/dev/null || echo libz3-dev
}

missing_for_running() {
    have python3 || echo python3
    { have_llvm_tool clang && have_llvm_tool ld.lld; } || echo clang-N lld-N
    { have_qemu aarch64 && have_qemu arm && have_qemu hexagon; } || echo qemu-user
    have_libgcc aarch64-linux-gnu || echo libgcc-N-dev-arm64-cross
    have_libgcc arm-linux-gnueabihf || echo libgcc-N-dev-armhf-cross
}

missing_for_tests() {
    have_libgcc arm-linux-gnueabi || echo libgcc-N-dev-armel-cross
    have_libgcc riscv64-linux-gnu || echo libgcc-N-dev-riscv64-cross
    for pair in aarch64-linux-gnu:arm64 arm-linux-gnueabihf:armhf riscv64-linux-gnu:riscv64; do
        [ -e "/usr/${pair%:*}/lib/libc.so" ] || echo "libc6-dev-${pair#*:}-cross"
        have "${pair%:*}-as" || echo "binutils-${pair%:*}"
    done
    pkg-config --exists cmocka 2>/dev/null || echo libcmocka-dev
    have xmllint || echo libxml2-utils
    have qemu-system-arm || echo qemu-system-arm
    have_llvm_tool llvm-symbolizer || echo llvm-N
}

missing_for_bench() {
    [ -x /usr/bin/time ] || echo time
    [ -e /usr/include/stb ] || echo libstb-dev
    [ -e /usr/include/xxhash.h ] || echo libxxhash-dev
    [ -e /usr/share/duktape ] || echo duktape-dev
}

as_root() {
    if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

newest_package() {
    pattern=$(echo "$1" | sed 's/-N/-[0-9]+/')
    newest=$(apt-cache search --names-only "^$pattern\$" | cut -d ' ' -f 1 | sort -V | tail -n 1)
    echo "${newest:-$1}"
}

install_packages() {
    [ $# -gt 0 ] || return 0
    if ! have apt-get || { [ "$(id -u)" -ne 0 ] && ! have sudo; }; then
        echo "setup.sh: install these and try again (Debian's names; N is a version): $*" >&2
        exit 1
    fi
    echo "setup.sh: installing what is missing with apt-get: $*"
    as_root apt-get update -qq || echo "setup.sh: going on with the package lists as they are" >&2
    for name; do
        shift
        set -- "$@" "$(newest_package "$name")"
    done
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@"
}

# It configures every time, so that tools installed since the last run are found.
build() {
    echo "setup.sh: building in $PWD/build"
    [ -x configure ] || autoreconf --install
    mkdir -p build
    (cd build && ../configure --quiet "$@")
    run_make
}

run_make() {
    make -C build --silent --no-print-directory -j "$(nproc 2>/dev/null || echo 1)" "$@"
}

cd "$(dirname "$0")"
command=${1:-}
case $command in
build) missing=$(missing_for_build) ;;
demo) missing=$(missing_for_build && missing_for_running) ;;
test) missing=$(missing_for_build && missing_for_running && missing_for_tests) ;;
bench | packages)
    missing=$(missing_for_build && missing_for_running && missing_for_tests && missing_for_bench)
    ;;
-h | --help) usage && exit ;;
*) usage >&2 && exit 2 ;;
esac
shift

# shellcheck disable=SC2086 # a list of words
install_packages $missing
[ "$command" = packages ] || build "$@"
case $command in
demo | bench) run_make "$command" ;;
test) run_make check ;;
esac
