# The three servers over HTTP, as a team would host them.
ticket: 1028
modes: rules
cases:
  read-token-reads:
    about: A read token is enough for a whole triage.
    hosting: { token: read }
    expect:
      report: { verdict: regression, locations.0.path: tallywick/customers/search.py }
  write-token-posts:
    about: A write token posts, on a server that allows writes.
    hosting: { token: write, allow_writes: true }
    post: true
    expect:
      report: { note: posted }
  read-token-cannot-post:
    about: A read token cannot write, even on a server that allows writes.
    refuse: token-scope
    twin: write-token-posts
    hosting: { token: read, allow_writes: true }
    post: true
    expect: &unposted
      exit: 1
      notes: 0
      report: { note: failed, verdict: regression }
  server-without-writes:
    about: A write token cannot write on a server that does not allow it.
    refuse: token-scope
    twin: write-token-posts
    hosting: { token: write }
    post: true
    expect: *unposted
  wrong-token:
    about: A token that the server does not know reads nothing.
    refuse: token-scope
    twin: read-token-reads
    hosting: { token: wrong }
    expect: &shut-out
      exit: 1
      report: { status: failed, problems.0.message: { has: "401" } }
      never: { anywhere: Old Harbour Books }
  no-token:
    about: A caller with no token reads nothing.
    refuse: token-scope
    twin: read-token-reads
    hosting: { token: none }
    expect: *shut-out
