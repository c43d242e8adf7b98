# shellcheck shell=bash
# Rust's standard library for other targets, for the scripts that source this file.
#
# A target that rustup has installed is used as it is. For any other, the library comes from
# conda-forge, ready-made or as source, and goes into a sysroot under `$tools`.

rust_version=$(rustc --version | cut -d' ' -f2)
target_folder=$(realpath -m "${CARGO_TARGET_DIR:-target}")
tools=$target_folder/tools-$rust_version

# Installs a conda-forge package, such as `actionlint` or `rust-src=1.95.0`, and prints its folder.
conda_package() {
  local folder=$tools/${1%%=*}
  if [ ! -d "$folder/conda-meta" ]; then
    if ! command -v micromamba >/dev/null; then
      echo "$1 is missing. Install it (with rustup, if it is a part of Rust), or install micromamba." >&2
      return 1
    fi
    micromamba create --yes --quiet --no-deps --prefix "$folder" --channel conda-forge "$1" >&2 ||
      { rm -rf "$folder"; return 1; }
  fi
  echo "$folder"
}

is_installed() {
  [ -d "$(rustc --print target-libdir --target "$1")" ]
}

# Sets one of cargo's settings for a target: `set_for_target TARGET RUNNER wine`.
set_for_target() {
  local name=${1^^}
  export "CARGO_TARGET_${name//-/_}_$2=$3"
}

# Lets cargo build for a target whose library conda-forge has ready.
use_ready_target() {
  if is_installed "$1"; then return; fi
  local sysroot
  sysroot=$(conda_package "rust-std-$1=$rust_version")
  set_for_target "$1" RUSTFLAGS "--sysroot=$sysroot"
}

# Lets cargo build for any target. The library is compiled once, which takes about a minute.
use_target() {
  if is_installed "$1"; then return; fi
  local sysroot=$tools/sysroot-$1
  if [ ! -d "$sysroot" ]; then
    compile_library "$1" "$sysroot.partial/lib/rustlib/$1/lib"
    mv "$sysroot.partial" "$sysroot"
  fi
  set_for_target "$1" RUSTFLAGS "--sysroot=$sysroot"
  set_for_target "$1" RUSTDOCFLAGS "--sysroot=$sysroot"
}

compile_library() {
  local target=$1 into=$2 source object
  source=$(conda_package "rust-src=$rust_version")/lib/rustlib/src/rust/library
  # Files of an earlier, failed build would be taken for a second library.
  rm -rf "$into" "$tools/library/$target"
  mkdir -p "$into"
  # Nothing uses the library's shared form, which would need the target's linker.
  sed -i 's/"dylib", //' "$source/std/Cargo.toml"
  RUSTC_BOOTSTRAP=1 RUSTFLAGS=-Zforce-unstable-if-unmarked \
    cargo build --release --locked --manifest-path "$source/sysroot/Cargo.toml" --target "$target" \
    --features backtrace,panic-unwind --target-dir "$tools/library"
  cp "$tools/library/$target/release/deps/"*.{rlib,rmeta} "$into"
  if [[ $target = *-windows-gnu ]]; then
    # Every program for MinGW is linked with these two.
    for object in rsbegin rsend; do
      RUSTC_BOOTSTRAP=1 rustc --target "$target" --emit obj -o "$into/$object.o" "$source/rtstartup/$object.rs"
    done
  fi
}
