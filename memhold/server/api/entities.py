from memhold.memory.reading import entities
from memhold.schemas.entities import EntityCard, EntityFilter, EntityRequest
from memhold.server.api.endpoint import Endpoint

# The name is an argument and not part of the path, since a file's name holds slashes.
ENDPOINTS = [
    Endpoint("GET", "/entities", "List entities.", EntityFilter, entities.listing_of),
    Endpoint("GET", "/entities/page", "Show what is known now about an entity.", EntityRequest, entities.page),
    Endpoint("PUT", "/entities", "Give an entity a kind and aliases.", EntityCard, entities.define),
]
