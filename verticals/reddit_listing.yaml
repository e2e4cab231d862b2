name: reddit_listing
kind: http-workflow
description: The first posts of a subreddit.
order: 14
urlPatterns:
  - https://www.reddit.com/r/:subreddit
  - https://www.reddit.com/r/:subreddit/:sort
  - https://old.reddit.com/r/:subreddit
  - https://old.reddit.com/r/:subreddit/:sort
  - https://reddit.com/r/:subreddit
  - https://reddit.com/r/:subreddit/:sort
rateLimit: { requests: 100, seconds: 60 }
matchOptions:
  exclude: { sort: [comments] }
requirements: { requiresBrowser: true }
steps:
  - tryJson:
      # `t` is the period of a "top" or "controversial" listing.
      endpoints:
        - url: https://oauth.reddit.com/r/{{subreddit}}/{{sort|default:hot}}{{t|encodeURIComponent|switch:=,*=?t={value}}}
          requiresToken: true
        - https://www.reddit.com/r/{{subreddit}}{{sort|switch:=,*=/{value}}}.json{{t|encodeURIComponent|switch:=,*=?t={value}}}
        - https://old.reddit.com/r/{{subreddit}}{{sort|switch:=,*=/{value}}}.json{{t|encodeURIComponent|switch:=,*=?t={value}}}
      onStatus:
        401: { code: BLOCKED, message: Reddit rejected the token or requires one. }
        403: { code: BLOCKED, message: Reddit refused the request. }
      fallback: { blocked: true }
      as: listing
      endpointAs: endpoint
      finalUrlAs: finalUrl
  # Reddit sends an unknown name to its search, which lists subreddits (t5), not posts (t3).
  - select: { from: listing.data.children, path: "[?(@.kind == 't5')]", transform: first, as: noPosts }
  - select: { unless: noPosts, from: listing.data.children, transform: pluck:data, as: posts }
throwIf:
  path: listing.blocked
  code: BLOCKED
  message: >-
    Reddit does not serve logged-out programs: its robots.txt disallows them, and its API answers 403. Put an OAuth
    token for oauth.reddit.com under `tokens` in config.yaml.
throwUnless:
  path: posts
  message: Reddit has no listing of posts at this URL. Check the URL.
extract:
  subreddit: '{{subreddit}}'
  sort: '{{sort|default:hot}}'
  posts:
    each: $.posts
    # This endpoint escapes &, < and >, which `clean` restores.
    fields:
      id: $.id
      title: $.title|clean
      author: $.author
      score: $.score
      numComments: $.num_comments
      url: $.url|clean|absoluteUrl:https://www.reddit.com
      permalink: $.permalink|absoluteUrl:https://www.reddit.com
      createdUtc: $.created_utc
      isNsfw: $.over_18
      isSpoiler: $.spoiler
      flairText: $.link_flair_text|clean
      linkFlair: $.link_flair_text|clean
  source: { provider: reddit, endpoint: $.endpoint, finalUrl: $.finalUrl }
limits:
  posts: { maxItems: 25 }
