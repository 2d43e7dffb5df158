#!/bin/sh
# Rebuilds the .dylib fixtures beside this script from src/. Needs clang, lld and llvm 19.
set -eu
cd "$(dirname "$0")"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# dylib OUTPUT ARCH SOURCE COMPILER-FLAG LINKER-FLAG...
dylib() {
	output=$1 arch=$2 source=$3 flag=$4
	shift 4
	clang-19 -target "$arch-apple-macos13" -fblocks -Os "$flag" -c "src/$source" -o "$work/object.o"
	ld64.lld-19 -dylib -arch "$arch" -platform_version macos 13.0 13.0 -no_adhoc_codesign -no_data_const -x \
		-install_name /usr/lib/libsample.dylib "$work/object.o" src/libobjc.tbd "$@" -o "$output"
	chmod -x "$output"
}

dylib classic.dylib arm64 sample.m -UNEXT -no_fixup_chains
dylib chained.dylib arm64 sample.m -UNEXT -fixup_chains
dylib next.dylib arm64 sample.m -DNEXT -fixup_chains
dylib long.dylib x86_64 long.m -UNEXT -no_fixup_chains
dylib "$work/arm64" arm64 sample.m -UNEXT -fixup_chains -objc_relative_method_lists
dylib "$work/x86_64" x86_64 sample.m -UNEXT -fixup_chains -flat_namespace
llvm-lipo-19 -create "$work/arm64" "$work/x86_64" -output universal.dylib
chmod -x universal.dylib
