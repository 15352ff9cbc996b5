#!/bin/sh
set -eu
got=$(emerald plugins call . greet --params '{"name": "Ada"}')
test "$got" = '{"output":"Hello, Ada"}' || { echo "got $got"; exit 1; }
echo ok
