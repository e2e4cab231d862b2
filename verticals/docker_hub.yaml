name: docker_hub
kind: api-json
description: A Docker Hub repository's description, stars and pulls.
order: 8
urlPatterns:
  - https://hub.docker.com/r/:namespace/:repo/:tab*
  - https://hub.docker.com/_/:repo/:tab*
request:
  urlTemplate: https://hub.docker.com/v2/repositories/{{namespace|default:library}}/{{repo}}/
extract:
  namespace: $.namespace
  name: $.name
  type: $.repository_type
  description: $.description
  stars: $.star_count
  pulls: $.pull_count
  private: $.is_private
  owner: $.user || $.hub_user
  createdAt: $.date_registered
  updatedAt: $.last_updated
