#!/bin/sh
# Fetches every bare clone in a folder: fetch-clones.sh /srv/repos
# Branches and tags only: a mirror would also bring every pull request's commits.
status=0
for clone in "${1:?Name the folder of clones.}"/*.git; do
    git -C "$clone" fetch --quiet --prune origin '+refs/heads/*:refs/heads/*' '+refs/tags/*:refs/tags/*' || status=1
done
exit $status
