name: reddit
kind: http-workflow
description: A Reddit post and its top comments.
order: 12
urlPatterns:
  - https://www.reddit.com/r/:subreddit/comments/:postId/:slug*
  - https://old.reddit.com/r/:subreddit/comments/:postId/:slug*
  - https://reddit.com/r/:subreddit/comments/:postId/:slug*
  - https://redd.it/:postId
rateLimit: { requests: 100, seconds: 60 }
requirements: { requiresBrowser: true }
steps:
  - tryJson:
      endpoints:
        - url: https://oauth.reddit.com/comments/{{postId}}?limit=50&raw_json=1
          requiresToken: true
        - url: https://www.reddit.com/r/{{subreddit}}/comments/{{postId}}.json?limit=50&raw_json=1
          when: subreddit
        - url: https://old.reddit.com/r/{{subreddit}}/comments/{{postId}}.json?limit=50&raw_json=1
          when: subreddit
        - url: https://www.reddit.com/comments/{{postId}}.json?limit=50&raw_json=1
          unless: subreddit
        - url: https://old.reddit.com/comments/{{postId}}.json?limit=50&raw_json=1
          unless: subreddit
      onStatus:
        401: { code: BLOCKED, message: Reddit rejected the token or requires one. }
        403: { code: BLOCKED, message: Reddit refused the request. }
      fallback: { blocked: true }
      as: thread
      endpointAs: endpoint
      finalUrlAs: finalUrl
  - select: { from: 'thread[0].data.children[0].data', as: post }
throwIf:
  path: thread.blocked
  code: BLOCKED
  message: >-
    Reddit does not serve logged-out programs: its robots.txt disallows them, and its API answers 403. Put an OAuth
    token for oauth.reddit.com under `tokens` in config.yaml.
extract:
  id: $.post.id
  subreddit: $.post.subreddit
  title: $.post.title
  author: $.post.author
  createdUtc: $.post.created_utc
  permalink: $.post.permalink|absoluteUrl:https://www.reddit.com
  url: $.post.url|absoluteUrl:https://www.reddit.com
  selfText: $.post.selftext
  score: $.post.score
  upvoteRatio: $.post.upvote_ratio
  commentCount: $.post.num_comments
  flairText: $.post.link_flair_text
  isLocked: $.post.locked
  isStickied: $.post.stickied
  isArchived: $.post.archived
  topComments:
    # The other kind, "more", stands for comments that were not sent.
    each: $.thread[1].data.children[?(@.kind == 't1')].data
    fields:
      id: $.id
      author: $.author
      body: $.body
      score: $.score
      createdUtc: $.created_utc
      permalink: $.permalink|absoluteUrl:https://www.reddit.com
  source: { provider: reddit, endpoint: $.endpoint, finalUrl: $.finalUrl }
limits:
  topComments: { maxItems: 50 }
throwUnless:
  path: id
  message: Reddit's answer holds no post. Check the URL.
