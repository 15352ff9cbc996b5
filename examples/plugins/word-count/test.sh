#!/bin/sh
set -eu
npm run --silent build
got=$(emerald plugins call . count_words --params '{"text": "one two\nthree"}')
test "$got" = '{"output":"3"}' || { echo "got $got"; exit 1; }
echo ok
