# What the set-up scripts share. They talk on standard error, which leaves standard output to results.
# shellcheck shell=bash

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")

die() {
  echo "${0##*/}: $*" >&2
  exit 1
}

apt_get() {
  local as_root=()
  ((EUID == 0)) || as_root=(sudo)
  # Two updates at once would fail, and apt waits only for the lock on installs.
  flock "${BASH_SOURCE[0]}" "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 "$@" >&2 </dev/null
}

# need PACKAGE...: installs those of the Debian packages that are missing.
need() {
  if ! command -v apt-get >/dev/null; then
    echo "No apt-get here, so these Debian packages' counterparts must be installed already: $*" >&2
    return
  fi
  local package missing=()
  for package; do
    dpkg-query -Wf '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing ${missing[*]}" >&2
  # One unreachable source fails the update, and the install may well succeed without it.
  apt_get update || true
  apt_get install -y --no-install-recommends "${missing[@]}" ||
    die "could not install packages; as root, run: apt-get install ${missing[*]}"
}

need_build_packages() {
  need g++ meson ninja-build pkgconf libhwy-dev libbenchmark-dev libpfm4-dev libxxhash-dev doctest-dev \
    libcli11-dev nlohmann-json3-dev libfmt-dev libhwloc-dev libarchive-dev libcsv-dev libabsl-dev \
    zlib1g-dev libzstd-dev libtomlplusplus-dev
}

# configure DIR [MESON OPTION...]: sets up a build directory, and again if a source has come or gone.
configure() {
  local dir=$1 log sources options
  shift
  sources=$(cd "$root" && tools/scripts/sources kernels src bench tools tests)
  options=(-Dtests=true "$@")
  if [[ -f $dir/build.ninja ]]; then
    [[ $sources != "$(cat "$dir/sources.txt" 2>/dev/null)" ]] || return 0
    options=(--reconfigure -Dtests=true)
  fi
  log=$(meson setup "$dir" "$root" "${options[@]}" 2>&1) || die "meson setup failed:"$'\n'"$log"
  echo "$sources" >"$dir/sources.txt"
}

# configure_sanitized DIR [MESON OPTION...]: the same with ASan and UBSan. doctest names the case when a test aborts.
configure_sanitized() {
  local flags=(-g1 -D_GLIBCXX_ASSERTIONS -fsanitize=float-cast-overflow -fno-sanitize-recover=all)
  # Checks inlined at every load make the kernels several times slower to compile. ASan's become calls, and
  # UBSan's go, since ASan sees the stray load itself.
  flags+=(--param=asan-instrumentation-with-call-threshold=0)
  flags+=('-fno-sanitize=null,alignment,pointer-overflow,object-size,vptr')
  # g++ -Og cannot inline through xxHash's function pointers, which xxHash otherwise demands.
  flags+=(-DXXH_NO_INLINE_HINTS=1)
  CXX=g++ CC=gcc configure "$1" -Db_sanitize=address,undefined -Db_lundef=false -Doptimization=g \
    -Dcpp_args="${flags[*]}" "${@:2}"
  export ASAN_OPTIONS=abort_on_error=1 UBSAN_OPTIONS=abort_on_error=1:print_stacktrace=1
}

# build DIR [TARGET...]
build() {
  local dir=$1
  shift
  ninja -C "$dir" -j "$(nproc)" "$@" >&2 </dev/null || die "the build failed"
}

# unpack DIR ARCHITECTURE PACKAGE...: puts Debian packages' files in DIR without installing them. The
# package lists are private, so this needs no root and adds no architecture to the system.
unpack() {
  local dir=$1 architecture=$2 deb
  shift 2
  [[ -d $dir ]] && return
  echo "Unpacking $* ($architecture)" >&2
  local partial=$dir.partial
  rm -rf "$partial"
  mkdir -p "$partial/apt/lists/partial"
  local apt=(-qq -o "Dir::State::Lists=$partial/apt/lists" -o "Dir::Cache=$partial/apt"
    -o Dir::State::Status=/dev/null -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture"
    -o Acquire::Languages=none -o "APT::Sandbox::User=$(id -un)")
  apt-get "${apt[@]}" update >&2 || true
  # A kernel's package is named after its version, and the plain name only points to it.
  local kernels
  mapfile -t kernels < <(apt-cache "${apt[@]}" depends "$@" | sed -n 's/^ *Depends: \(linux-image-\)/\1/p')
  (cd "$partial/apt" && apt-get "${apt[@]}" download "$@" "${kernels[@]}" >&2) || die "could not download $*"
  for deb in "$partial"/apt/*.deb; do
    dpkg-deb --fsys-tarfile "$deb" | tar -x -C "$partial" --exclude=./lib/modules --exclude=./usr/share
  done
  rm -r "$partial/apt"
  mv "$partial" "$dir"
}

# conda_packages DIR PACKAGE...: installs conda-forge's packages in DIR, unless just those are there.
conda_packages() {
  local dir=$1
  shift
  [[ $(cat "$dir/complete" 2>/dev/null) == "$*" ]] && return
  command -v micromamba >/dev/null || die "needs micromamba on the PATH, to install $*"
  rm -rf "$dir"
  echo "Installing $*" >&2
  micromamba create --yes --quiet --prefix "$dir" --override-channels --channel conda-forge "$@" >&2 ||
    die "micromamba could not install $*"
  echo "$*" >"$dir/complete"
}
