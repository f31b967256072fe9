#!/bin/sh
# Runs the protoc of the protoc-bin-vendored crate, so that the tests build with none installed.
#
# .cargo/config.toml names this as PROTOC. A build script runs in the folder of its own crate, and
# cargo has by then unpacked every other crate beside that folder.
set -eu

case $(uname -sm) in
"Linux x86_64") platform=linux-x86_64 ;;
"Linux aarch64") platform=linux-aarch_64 ;;
"Darwin x86_64") platform=macos-x86_64 ;;
"Darwin arm64") platform=macos-aarch_64 ;;
*) platform=unknown ;;
esac

for protoc in ../protoc-bin-vendored-"$platform"*/bin/protoc; do
    if [ -x "$protoc" ]; then exec "$protoc" "$@"; fi
done

echo "protoc.sh: no vendored protoc for $(uname -sm); install one, and set PROTOC to its path" >&2
exit 1
