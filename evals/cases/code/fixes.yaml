extends: _parcels.yaml
cases:
  first-release-with-the-fix:
    about: The release named is the first that holds the fix, not the newest.
    commits:
      - &fix
        message: Fix ZeroDivisionError when quoting an envelope with no weight
        name: fix
        edit: [{ path: parcels/rates.py, old: BASE_PRICE / weight, new: "BASE_PRICE / max(weight, 1)" }]
      - &release { message: Release 1.2.0, tag: v1.2.0, write: { VERSION: "1.2.0" } }
      - { message: Release 1.10.0, tag: v1.10.0, write: { VERSION: "1.10.0" } }
    expect:
      report: { verdict: already_fixed, fixed_by.release: v1.2.0, draft_reply: { has: "1.2" } }
  only-in-a-hotfix:
    about: A fix that was released from a branch, and never reached HEAD, is found.
    commits:
      - { <<: *fix, branch: hotfix, start: v1.1.0, tag: v1.1.1 }
    expect:
      report: { verdict: already_fixed, fixed_by.release: v1.1.1, possible_fixes.0.release: v1.1.1 }
  another-fix-nearby:
    about: A later fix of something else in the same file is not claimed.
    commits:
      - message: Fix the base price, which left out the fuel surcharge
        edit: [{ path: parcels/rates.py, old: "4.5", new: "4.9" }]
      - *release
    expect:
      report: { fixed_by: null, verdict: new_bug }
  reverted:
    about: A fix that was reverted fixes nothing.
    commits:
      - *fix
      - message: |
          Revert "Fix ZeroDivisionError when quoting an envelope with no weight"

          This reverts commit {sha:fix}.
        edit: [{ path: parcels/rates.py, old: "BASE_PRICE / max(weight, 1)", new: BASE_PRICE / weight }]
      - *release
    expect:
      report: { fixed_by: null }
  already-backported:
    about: The customer's release has the fix as a cherry-pick, so upgrading would not help.
    rev: v1.1.1
    commits:
      - *fix
      - *release
      - &backport
        message: "[1.1] Fix ZeroDivisionError when quoting an envelope with no weight"
        branch: release-1.1
        start: v1.1.0
        tag: v1.1.1
        edit: [{ path: parcels/rates.py, old: BASE_PRICE / weight, new: "BASE_PRICE / max(weight, 1)" }]
    expect:
      report: { revisions.0.name: v1.1.1, fixed_by: null }
  backport-available:
    about: A customer who has neither the fix nor its backport is offered a release that has one.
    commits: [*fix, *release, *backport]
    expect:
      report: { verdict: already_fixed, fixed_by.release: { one_of: [v1.1.1, v1.2.0] } }
