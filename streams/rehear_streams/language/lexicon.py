"""English word lists, grouped by the job that the words do."""


def word_set(listing: str) -> frozenset[str]:
    return frozenset(listing.split())


FIRST_SINGULAR = word_set("i me my mine myself")
FIRST_PLURAL = word_set("we us our ours ourselves")
SECOND_PERSON = word_set("you your yours yourself yourselves")
THIRD_PERSON = word_set("he him his himself she her hers herself they them their theirs themselves")
POINTERS = word_set("it its itself this that these those there here")
ARTICLES = word_set("a an the")
PRESENT_COPULAS = word_set("am is are be")
AUXILIARIES = PRESENT_COPULAS | word_set(
    "was were been being do does did have has had having "
    "will would shall should can could may might must"
)
QUESTION_WORDS = word_set("what which who whom whose when where why how")
PREPOSITIONS = word_set("about as at by for from in into of off on onto out over to up with")
CONJUNCTIONS = word_set("and or but so if than then because while")
NEGATIONS = word_set("no not never nor none neither")
QUANTIFIERS = word_set("all any some each such much many more most other")
EMPHASIS = word_set("really very just quite also too still actually definitely totally basically")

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

PLEASANTRIES = word_set(
    "hi hello hey bye goodbye morning evening night thanks thank thx cheers please sorry welcome "
    "ok okay yes yeah yep yup nope sure right alright oh ah wow hmm haha lol well "
    "good great nice cool awesome amazing fine perfect glad congrats congratulations "
    "sounds agree appreciate see hear know got understood later soon lot"
)
REQUEST_OPENERS = word_set("please tell show give write explain list help make find describe let")
RELATIVE_TIME = word_set("today tonight yesterday tomorrow ago last next")
LOOKING_BACK = word_set("before previous previously earlier formerly former originally used old")
TITLES_AND_ABBREVIATIONS = word_set("mr mrs ms dr prof st jr sr vs e.g i.e approx")
CLOSING_ABBREVIATIONS = word_set("inc ltd co corp etc no dept ave rd vol fig ref ext a.m p.m")
"""These may end a sentence too, so what follows decides."""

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
