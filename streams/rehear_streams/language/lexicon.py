"""English word lists, grouped by the job that the words do."""


def _words(listing: str) -> frozenset[str]:
    return frozenset(listing.split())


FIRST_SINGULAR = _words("i me my mine myself")
FIRST_PLURAL = _words("we us our ours ourselves")
SECOND_PERSON = _words("you your yours yourself yourselves")
THIRD_PERSON = _words("he him his himself she her hers herself they them their theirs themselves")
POINTERS = _words("it its itself this that these those there here")
ARTICLES = _words("a an the")
PRESENT_COPULAS = _words("am is are be")
AUXILIARIES = PRESENT_COPULAS | _words(
    "was were been being do does did have has had having "
    "will would shall should can could may might must"
)
QUESTION_WORDS = _words("what which who whom whose when where why how")
PREPOSITIONS = _words("about as at by for from in into of off on onto out over to up with")
CONJUNCTIONS = _words("and or but so if than then because while")
NEGATIONS = _words("no not never nor none neither")
QUANTIFIERS = _words("all any some each such much many more most other")
EMPHASIS = _words("really very just quite also too still actually definitely totally basically")

FUNCTION_WORDS = (
    FIRST_SINGULAR
    | FIRST_PLURAL
    | SECOND_PERSON
    | THIRD_PERSON
    | POINTERS
    | ARTICLES
    | AUXILIARIES
    | QUESTION_WORDS
    | PREPOSITIONS
    | CONJUNCTIONS
    | NEGATIONS
    | QUANTIFIERS
    | EMPHASIS
)

PLEASANTRIES = _words(
    "hi hello hey bye goodbye morning evening night thanks thank thx cheers please sorry welcome "
    "ok okay yes yeah yep yup nope sure right alright oh ah wow hmm haha lol well "
    "good great nice cool awesome amazing fine perfect glad congrats congratulations "
    "sounds agree appreciate see hear know got understood later soon lot"
)
REQUEST_OPENERS = _words("please tell show give write explain list help make find describe let")
RELATIVE_TIME = _words("today tonight yesterday tomorrow ago last next")
LOOKING_BACK = _words("before previous previously earlier formerly former originally used old")
TITLES_AND_ABBREVIATIONS = _words("mr mrs ms dr prof st jr sr vs e.g i.e approx")

CONTRACTIONS = {
    "can't": "can not",
    "cannot": "can not",
    "won't": "will not",
    "let's": "let us",
    "n't": " not",
    "'m": " am",
    "'re": " are",
    "'ve": " have",
    "'ll": " will",
    "'d": " would",
    "'s": "",
}
