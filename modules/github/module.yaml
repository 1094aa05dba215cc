# Egress to clone and read the GitHub repositories that it is given, and to change none.
version: 1

variables:
  repositories:
    type: list
    description: Each as OWNER/NAME, in the case in which clients will ask for it.
    validation:
      - condition: ${{ length(var.repositories) > 0 }}
        message: name at least one repository
      - condition: >-
          ${{ length(var.repositories) == 0 ||
              containing(var.repositories, '/') == var.repositories &&
              length(split('/', join('/', var.repositories))) == 2 * length(var.repositories) &&
              !contains(join('/', var.repositories), '*') &&
              !contains(join('/', var.repositories), ' ') &&
              !contains(join('/', var.repositories), ':') &&
              !contains(join('', wrap('/', var.repositories, '/ ')), '//') &&
              !contains(join('', wrap('', var.repositories, '/')), '.git/') }}
        message: write each repository as OWNER/NAME, with no host, wildcard or .git
  credential:
    default: null
    description: The credential for private repositories. Git sends it with its `user`.
  host:
    type: string
    default: github.com
    description: Where repositories are cloned from.
  api_host:
    type: string
    default: ${{ if(var.host == 'github.com', 'api.github.com', var.host) }}
    description: The host of the REST API.
  api_path:
    type: string
    default: ${{ if(var.api_host == var.host, '/api/v3', '') }}
    description: The path at which that API starts.
  raw_host:
    type: string
    default: raw.${{ if(var.host == 'github.com', 'githubusercontent.com', var.host) }}
    description: The host of raw files.
  archive_host:
    type: string
    default: codeload.${{ var.host }}
    description: The host to which archives redirect.
  port:
    type: integer
    default: 443
    description: The port of all four.
  ca:
    default: null
    description: A PEM file of authorities that may also vouch for them.
  range:
    default: null
    description: Private addresses that they may resolve to.

egress:
  read:
    allow:
      # A fetch lists the refs, and then posts to git-upload-pack. A push would post to git-receive-pack.
      - &git
        host: ${{ var.host }}
        port: ${{ var.port }}
        ca: ${{ var.ca }}
        range: ${{ var.range }}
        credential: ${{ var.credential }}
        as: ${{ if(var.credential == null, null, 'basic') }}
        methods: [GET]
        paths: >-
          ${{ concat(wrap('/', var.repositories, '/info/refs'),
                     wrap('/', var.repositories, '.git/info/refs')) }}
      - <<: *git
        methods: [POST]
        paths: >-
          ${{ concat(wrap('/', var.repositories, '/git-upload-pack'),
                     wrap('/', var.repositories, '.git/git-upload-pack')) }}
      # These redirect to the two hosts at the end.
      - &read
        host: ${{ var.host }}
        port: ${{ var.port }}
        ca: ${{ var.ca }}
        range: ${{ var.range }}
        credential: ${{ var.credential }}
        methods: [GET]
        paths: >-
          ${{ concat(wrap('/', var.repositories, '/archive/**'),
                     wrap('/', var.repositories, '/raw/**')) }}
      - <<: *read
        host: ${{ var.api_host }}
        paths: ${{ wrap(join('', [var.api_path, '/repos/']), var.repositories, '/**') }}
      - <<: *read
        host: ${{ var.raw_host }}
        paths: ${{ wrap('/', var.repositories, '/**') }}
      - <<: *read
        host: ${{ var.archive_host }}
        paths: ${{ wrap('/', var.repositories, '/**') }}

outputs:
  policy: ${{ egress.read }}
