name: youtube
kind: http-workflow
description: A YouTube video's details, transcript and first comments.
order: 22
urlPatterns:
  - https://*.youtube.com/watch?v=:id
  - https://youtube.com/watch?v=:id
  - https://youtu.be/:id
  - https://*.youtube.com/shorts/:id
  - https://youtube.com/shorts/:id
  - https://*.youtube.com/live/:id
  - https://youtube.com/live/:id
  - https://*.youtube.com/embed/:id
  - https://youtube.com/embed/:id
matchOptions:
  defaults: { id: '' }
  query:
    id: { from: v }
    language: { from: lang, default: en }
  exclude: { id: [''] }
steps:
  # The watch page names the key and version with which YouTube's own client calls its API.
  - fetchText: { url: 'https://www.youtube.com/watch?v={{id}}', as: html }
  - regex: { from: html, pattern: '"INNERTUBE_API_KEY":\s*"([\w-]+)"', as: apiKey }
  - regex:
      from: html
      pattern: '"INNERTUBE_(?:CONTEXT_)?CLIENT_VERSION":\s*"([\d.]+)"'
      default: 2.20250101.00.00
      as: webVersion

  # The Android client gets caption URLs that work outside a player.
  - postJson:
      url: https://www.youtube.com/youtubei/v1/player{{apiKey|switch:=,*=?key={value}}}
      body:
        context: { client: { clientName: ANDROID, clientVersion: 20.10.38 } }
        videoId: '{{id}}'
      as: player
  - select: { unless: player.videoDetails, from: player.playabilityStatus.reason, as: refusal }
  - unless: player.videoDetails
    extract: {}
  # An age gate or a bot check leaves the details, and withholds the captions.
  - select: { from: player.playabilityStatus.status, transform: 'switch:LOGIN_REQUIRED=login_required,*=', as: gate }
  - select: { from: player.captions.playerCaptionsTracklistRenderer.captionTracks, as: tracks }
  - transform: { from: tracks, transform: youtubeCaptionTrack, as: track }
  - fetchText: { urlFrom: track.baseUrl, stripTranscriptFormat: true, optional: true, as: captions }
  - transform: { from: captions, transform: youtubeTranscript, trackFrom: track, as: transcript }

  # Comments take two calls: the first gives the token that the second needs.
  - postJson:
      url: https://www.youtube.com/youtubei/v1/next{{apiKey|switch:=,*=?key={value}}}
      body:
        context: { client: { clientName: WEB, clientVersion: '{{webVersion}}', hl: en } }
        videoId: '{{id}}'
      optional: true
      as: next
  - select:
      from: next..[?(@.sectionIdentifier == 'comment-item-section')]..continuationCommand.token
      transform: first
      as: token
  - select: { unless: token, from: next..continuationCommand.token, transform: first, as: token }
  - postJson:
      when: token
      url: https://www.youtube.com/youtubei/v1/next{{apiKey|switch:=,*=?key={value}}}
      body:
        context: { client: { clientName: WEB, clientVersion: '{{webVersion}}', hl: en } }
        continuation: '{{token}}'
      optional: true
      as: section
  - select: { when: section, from: "section..['commentEntityPayload','commentRenderer']", as: comments }
  - select: { from: 'section..[?(@.pinnedText)].commentId', transform: first, as: pinnedId }
  - select: { from: section..commentsHeaderRenderer.countText, transform: first|runsText, as: countText }
  # A rounded "1.4K Comments" is no count.
  - regex: { from: countText, pattern: '^([\d,]+)(?:\s|$)', as: count }

  # The status without any comment: "failed" if the last call that was needed did.
  - select: { from: next, transform: 'boolean|switch:true=unavailable,false=failed', as: commentsStatus }
  - select:
      { when: token, from: section, transform: 'boolean|switch:true=unavailable,false=failed', as: commentsStatus }
throwIf:
  path: refusal
  message: 'YouTube does not give this video: {{refusal}}'
extract:
  videoId: $.player.videoDetails.videoId || {{id}}
  title: $.player.videoDetails.title
  description: $.player.videoDetails.shortDescription
  channel: $.player.videoDetails.author
  channelId: $.player.videoDetails.channelId
  views: $.player.videoDetails.viewCount|number
  lengthSeconds: $.player.videoDetails.lengthSeconds|number
  isLiveContent: $.player.videoDetails.isLiveContent
  transcript: $.transcript
  transcriptTracks:
    each: $.tracks[*]
    fields:
      languageCode: $.languageCode
      languageName: $.name|runsText
      isGenerated: $.kind|equals:asr
  comments:
    each: $.comments
    # YouTube has two forms of a comment. The first alternative reads the newer.
    fields:
      author: $.author.displayName || $.authorText|runsText
      text: $.properties.content.content || $.contentText|runsText
      publishedTime: $.properties.publishedTime || $.publishedTimeText|runsText
      likeCount: $.toolbar.likeCountNotliked|trim || $.voteCount|runsText
      replyCount: $.toolbar.replyCount|number || $.replyCount
      isPinned: $.properties.commentId|equals:@.pinnedId|trueOnly || $.pinnedCommentBadge|boolean
  commentCount: $.count|parseNumber
  source:
    provider: youtube
    videoUrl: https://www.youtube.com/watch?v={{id}}
    transcriptStatus: $.transcript|boolean|switch:true=fetched,false= || $.gate || $.track|boolean|switch:true=failed,false=unavailable
    commentsStatus: $.comments[0]|boolean|switch:true=fetched,false= || $.commentsStatus
noteIf:
  - { path: gate, message: 'YouTube requires a login for the transcript: {{player.playabilityStatus.reason}}' }
limits:
  comments: { maxItems: 20 }
throwUnless:
  path: videoId
  message: YouTube gave no details of this video. Check the URL.
