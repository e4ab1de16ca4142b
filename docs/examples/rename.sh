#!/bin/sh
# Replaces a text in every file under the working directory, keeping each file's encoding and line endings.
# Usage: rename.sh OLD NEW
set -eu

# The first line of a result is its summary, and notes follow it.
filewright call grep --pattern "$1" --literal --head_limit 0 | sed '1d; /^Note: /d' | while IFS= read -r file; do
  filewright call edit_file --file_path "$file" --old_str "$1" --new_str "$2" --replace_all | sed -n 1p
done
