"""What the open word classes mean for a contradiction. Words are listed in any form, and matched by stem."""

from memhold.engine.contradictions.language.grammar import words

# The first word of each group stands for the rest.
SYNONYMS = (
    "keep kept retain retention",
    "store save persist",
    "require need mandatory compulsory necessary obligatory",
    "allow permit ok okay fine safe acceptable",
    "like love enjoy",
    "prefer favourite favorite favour favor preference",
    "choose chose chosen pick select adopt opt",
    "own owner ownership",
    "lead led leader head",
    "build built rebuilt",
    "write wrote written rewrite rewrote rewritten",
    "send sent ship",
    "allergy allergic",
    "update refresh",
    "show shown display",
    "manage managing",
    "sequential sequentially serial serially",
    "parallel concurrently",
    "remote remotely",
    "manual manually",
    "run ran",
    "go goes went gone",
    "take took taken",
    "hold held",
    "make made",
    "pay paid",
    "start begin began",
    "end finish",
    "cost price",
    "expire expiry expiration ttl",
    "deadline due",
    "maximum max",
    "minimum min",
    "limit cap",
    "above over",
    "below under",
    "database db",
    "repository repo",
    "production prod",
    "development dev",
    "documentation doc docs",
    "configuration config",
    "application app",
    "environment env",
    "authentication auth",
    "dependency deps",
    "directory folder dir",
    "colour color",
    "licence license",
    "kubernetes k8s",
    "postgres postgresql",
    "mongodb mongo",
    "javascript js",
    "typescript ts",
    "node nodejs node.js",
    "deploy deployment",
    "approve approval",
    "indent indentation",
    "automatic automatically automated",
    "synchronous synchronously",
    "asynchronous asynchronously async",
    "standup stand-up",
    "retrospective retro",
)

# In a predicate, each word on the right is the negation of the word on the left.
OPPOSITES = {
    "enable": "disable",
    "active": "inactive deactivated",
    "allow": "forbid forbidden ban prohibit disallow deny unsafe",
    "require": "optional unnecessary",
    "like": "dislike hate detest",
    "pass": "fail",
    "succeed": "unsuccessful",
    "work": "broken",
    "include": "exclude omit",
    "approve": "reject decline",
    "accept": "refuse",
    "open": "closed resolved",
    "public": "private",
    "automatic": "manual",
    "synchronous": "asynchronous",
    "available": "unavailable",
    "support": "unsupported",
    "respect": "ignore",
    "visible": "hidden invisible",
    "online": "offline",
    "mutable": "immutable",
    "stateful": "stateless",
    "writable": "read-only readonly",
    "case-sensitive": "case-insensitive",
    "valid": "invalid",
    "correct": "incorrect wrong",
    "compatible": "incompatible",
    "complete": "incomplete",
    "consistent": "inconsistent",
    "secure": "insecure",
    "reversible": "irreversible",
    "possible": "impossible",
    "stable": "flaky",
    "true": "false",
    "fast": "slow",
    "cheap": "expensive",
    "agree": "disagree",
    "recommend": "discourage",
    "present": "absent missing",
}

# Verbs that negate the rest of their clause.
AVOIDING = words("avoid skip")
# Verbs that say that something has come to an end.
ENDING = words(
    """stop quit drop remove retire deprecate cancel abandon discontinue decommission sunset scrap ditch revoke shelve
    left resign lift withdrawn abolish uninstall"""
)
# Verbs that announce a new state, and so say nothing of the topic.
CHANGING = words(
    """switch move migrate change upgrade downgrade bump raise lower increase decrease reduce cut extend shorten
    replace rename reschedule postpone relocate revert swap scale update supersede become became transfer reassign
    slip delay resize double halve shift grew"""
)
# Verbs that only join a thing to its value: any of them can stand for another.
LINKING = words(
    """use run live go set happen occur hold host locate base choose decide agree sit reside do done make get
    schedule configure call name stay remain handle last manage put find found come stand follow point"""
)
# Verbs of rule and permission: "never do X" denies "X is allowed" without using the word.
PERMITTING = words("allow require want")
# Verbs that hold of many objects at once, so that a second object is no contradiction.
ADDITIVE = words(
    """like dislike hate support have include contain speak know accept allow depend add offer provide show visit
    eat drink play read watch attend integrate cover import expose fix see learn try test check
    review love enjoy help mention buy meet create need require work talk interest communicate connect contribute apply
    handle affect think look involve collaborate travel contain fail pass crash"""
)
# Verbs and nouns of a post that one person holds.
POSTS = words("own lead maintain manage chair on-call handle")

# Verbs that are seldom nouns.
VERBS = words(
    """use prefer like dislike hate keep require need allow live go take make get give send write choose decide
    agree expire listen serve contain include exclude depend belong happen occur begin want own maintain manage
    accept reject respect ignore follow speak eat drink know enable disable generate validate verify encrypt
    compress rotate publish connect receive provide expose create delete add fix put pay meet become sit stay remain
    communicate rely emit write read say think believe consume produce execute operate apply enforce retain
    authenticate install define bring leave see find lose hold join attend approve forbid permit indent tell ask
    handle launch guarantee recommend print prevent happen cause talk"""
)
# Verbs that are as often nouns; their place in the sentence decides.
VERBS_OR_NOUNS = words(
    """run store host deploy release build test cost last start end open close return support work lead report
    log track cache retry process handle sign ship default point reset fire pass fail block limit charge bill
    share show check review merge push commit pin format call name set schedule trigger route target load sync
    scale timeout strip mount bind offer cover play hash sort index export import monitor contact answer reply"""
)
IRREGULAR_PAST = words(
    "went took made gave sent wrote chose began ran met found lost saw said told left bought built held paid ate grew"
)

# Nouns that name the property and not the thing: "the launch date is" says no more than "the launch is".
PROPERTIES = words(
    """time date day size length limit version number count value level name address url path port location amount
    rate period duration interval frequency deadline threshold total default setting target provider tool format
    language framework library engine runtime region room channel cause colour licence codename type mode method
    strategy algorithm policy branch timezone currency vendor platform plan tier status priority editor theme
    owner lead manager contact maintainer style backend host endpoint command model standard lifetime scheme convention
    protocol backoff encoding domain prefix suffix password title goal focus instance long
    environment percentage"""
)
# A number or a letter after one of these picks out one of many: "run 17", "node B".
NUMBERED = words(
    """run sprint step stage phase release version build ticket issue bug pr experiment trial test case chapter
    section page item task job incident order invoice week day round attempt iteration epoch batch server host shard
    machine rack floor room option plan tier team group level milestone rfc adr migration commit episode part
    question rule table figure note memory fact entry record customer user project worker replica cluster node"""
)
# Words that pick one of several parallel things. One that only one note has makes it a note about another thing.
SELECTORS = words(
    """staging development test qa sandbox local locally preview canary old previous legacy next last first second
    third primary secondary standby replica internal external inbound outbound weekend weekday yesterday tomorrow
    today measured observed peak average median"""
)
UPPER_BOUNDS = words("maximum below")
LOWER_BOUNDS = words("minimum above")
# Conditions that turn a rule round: "never before noon" agrees with "only after noon".
REVERSING = words("before outside without except unless")
