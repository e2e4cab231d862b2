name: stackoverflow
kind: api-json-aggregate
description: A Stack Overflow question, with its 30 best answers and comments.
order: 17
urlPatterns:
  - https://stackoverflow.com/questions/:id/:slug*
  - https://stackoverflow.com/q/:id/:referrer*
  - https://www.stackoverflow.com/questions/:id/:slug*
matchOptions:
  constraints: { id: ^\d+$ }
rateLimit: { requests: 25, seconds: 1, backoff: $.backoff }
requests:
  question:
    urlTemplate: https://api.stackexchange.com/2.3/questions/{{id}}
    queryParams: { site: stackoverflow, filter: withbody }
    queryPassthrough: [key]
  answers:
    urlTemplate: https://api.stackexchange.com/2.3/questions/{{id}}/answers
    queryParams: { site: stackoverflow, filter: withbody, order: desc, sort: votes, pagesize: 30 }
    queryPassthrough: [key]
    optional: true
  comments:
    urlTemplate: https://api.stackexchange.com/2.3/questions/{{id}}/comments
    queryParams: { site: stackoverflow, filter: withbody, order: desc, sort: votes, pagesize: 30 }
    queryPassthrough: [key]
    optional: true
throwIf:
  path: question.error_message
  message: 'Stack Exchange refused the request: {{question.error_message}}'
# Titles and names arrive HTML-escaped, which `clean` undoes.
extract:
  id: $.question.items[0].question_id
  slug: '{{slug|before:/}}'
  title: $.question.items[0].title|clean
  body: $.question.items[0].body
  tags: $.question.items[0].tags
  score: $.question.items[0].score
  viewCount: $.question.items[0].view_count
  answerCount: $.question.items[0].answer_count
  isAnswered: $.question.items[0].is_answered
  link: $.question.items[0].link
  acceptedAnswerId: $.question.items[0].accepted_answer_id
  createdAt: $.question.items[0].creation_date
  lastActivityAt: $.question.items[0].last_activity_date
  owner:
    displayName: $.question.items[0].owner.display_name|clean
    reputation: $.question.items[0].owner.reputation
    profileUrl: $.question.items[0].owner.link
    userId: $.question.items[0].owner.user_id
  answers:
    each: $.answers.items
    fields:
      id: $.answer_id
      body: $.body
      score: $.score
      isAccepted: $.is_accepted
      createdAt: $.creation_date
      lastActivityAt: $.last_activity_date
      owner:
        displayName: $.owner.display_name|clean
        reputation: $.owner.reputation
        profileUrl: $.owner.link
        userId: $.owner.user_id
  comments:
    each: $.comments.items
    fields:
      id: $.comment_id
      body: $.body
      score: $.score
      createdAt: $.creation_date
      owner:
        displayName: $.owner.display_name|clean
        reputation: $.owner.reputation
        profileUrl: $.owner.link
        userId: $.owner.user_id
throwUnless:
  path: id
  message: Stack Overflow has no such question; it may have been deleted. Check the URL.
noteIf:
  - { path: answers.has_more, message: The question has more answers than the 30 best that are given. }
  - { path: comments.has_more, message: The question has more comments than the 30 best that are given. }
