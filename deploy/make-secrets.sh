#!/bin/sh
# Generate the control key and the database password into a folder. Those that are there already are kept.
set -eu
cd "$1"
umask 077

for name in key postgres-password; do
    if [ ! -s "$name" ]; then
        od -An -N32 -tx1 /dev/urandom | tr -d ' \n' > "$name.new"
        mv "$name.new" "$name"
    fi
done
printf '*:*:*:mockdesk:%s\n' "$(cat postgres-password)" > pgpass.new
mv pgpass.new pgpass
