# shellcheck shell=bash
# Wine, for the scripts that source this file after targets.sh.

# Starts Wine in a prefix of the project's own, and lets cargo run Windows programs in it.
start_wine() {
  local target=x86_64-pc-windows-gnu flags tool
  export WINEPREFIX=${tools:?}/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe='
  # Wine reads the names of files in the locale's encoding.
  export LC_ALL=C.UTF-8
  mkdir -p "$WINEPREFIX"
  # Else it would shut down and boot again between two tests.
  wineserver --persistent || true
  wine wineboot >/dev/null 2>&1

  local system=$WINEPREFIX/drive_c/windows/system32
  if [ ! -f "$system/bcryptprimitives.dll" ]; then
    x86_64-w64-mingw32-gcc -Wall -Wextra -Werror -shared -o "$system/bcryptprimitives.dll" \
      .ci/wine/bcryptprimitives.c -ladvapi32
  fi
  export RELAY_PATH=$PATH
  export RELAY_RUSTC_FLAGS="--target=$target ${CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUSTFLAGS:-}"
  read -ra flags <<<"$RELAY_RUSTC_FLAGS"
  rustc --edition=2024 -Dwarnings -Cstrip=symbols "${flags[@]}" -o "$tools/relay.exe" .ci/wine/relay.rs
  for tool in git rustc; do cp "$tools/relay.exe" "$system/$tool.exe"; done
  set_for_target $target RUNNER wine
}

# Ends the programs of that prefix, and no others.
stop_wine() {
  WINEPREFIX=$tools/wine wineserver --kill || true
}
