// The word lists of the TPC-H benchmark, which the Transaction Processing Performance Council (TPC) defines and owns.
// Their order and spelling decide the generated data.

function list(words: string): string[] {
  return words.split('|');
}

/** Repeats each word as often as its weight, so that a uniform choice from the result is a weighted one. */
function weighted(...groups: readonly [weight: number, words: string][]): string[] {
  return groups.flatMap(([weight, words]) => list(words).flatMap((word) => Array<string>(weight).fill(word)));
}

function combinations(firsts: readonly string[], seconds: readonly string[]): string[] {
  return firsts.flatMap((first) => seconds.map((second) => `${first} ${second}`));
}

export const REGIONS: readonly string[] = list('AFRICA|AMERICA|ASIA|EUROPE|MIDDLE EAST');
export const NATIONS: readonly string[] = list(
  'ALGERIA|ARGENTINA|BRAZIL|CANADA|EGYPT|ETHIOPIA|FRANCE|GERMANY|INDIA|INDONESIA|IRAN|IRAQ|JAPAN|JORDAN|' +
    'KENYA|MOROCCO|MOZAMBIQUE|PERU|CHINA|ROMANIA|SAUDI ARABIA|VIETNAM|RUSSIA|UNITED KINGDOM|UNITED STATES',
);
export const REGION_OF_NATION: readonly number[] = [
  0, 1, 1, 1, 4, 0, 3, 3, 2, 2, 4, 4, 2, 4, 0, 0, 0, 1, 2, 3, 4, 2, 3, 3, 1,
];
export const SEGMENTS: readonly string[] = list('AUTOMOBILE|BUILDING|FURNITURE|HOUSEHOLD|MACHINERY');
export const PRIORITIES: readonly string[] = list('1-URGENT|2-HIGH|3-MEDIUM|4-NOT SPECIFIED|5-LOW');
export const SHIP_INSTRUCTIONS: readonly string[] = list('DELIVER IN PERSON|COLLECT COD|TAKE BACK RETURN|NONE');
export const SHIP_MODES: readonly string[] = list('REG AIR|AIR|RAIL|TRUCK|MAIL|FOB|SHIP');
export const COLORS: readonly string[] = list(
  'almond|antique|aquamarine|azure|beige|bisque|black|blanched|blue|blush|brown|burlywood|burnished|' +
    'chartreuse|chiffon|chocolate|coral|cornflower|cornsilk|cream|cyan|dark|deep|dim|dodger|drab|' +
    'firebrick|floral|forest|frosted|gainsboro|ghost|goldenrod|green|grey|honeydew|hot|indian|ivory|khaki|' +
    'lace|lavender|lawn|lemon|light|lime|linen|magenta|maroon|medium|metallic|midnight|mint|misty|' +
    'moccasin|navajo|navy|olive|orange|orchid|pale|papaya|peach|peru|pink|plum|powder|puff|purple|red|' +
    'rose|rosy|royal|saddle|salmon|sandy|seashell|sienna|sky|slate|smoke|snow|spring|steel|tan|thistle|' +
    'tomato|turquoise|violet|wheat|white|yellow',
);
export const CONTAINERS: readonly string[] = combinations(
  list('SM|LG|MED|JUMBO|WRAP'),
  list('CASE|BOX|BAG|JAR|PACK|PKG|CAN|DRUM'),
);
export const TYPE_PREFIXES: readonly string[] = combinations(
  list('STANDARD|SMALL|MEDIUM|LARGE|ECONOMY|PROMO'),
  list('ANODIZED|BURNISHED|PLATED|POLISHED|BRUSHED'),
);
export const METALS: readonly string[] = list('TIN|NICKEL|BRASS|STEEL|COPPER');
export const TYPES: readonly string[] = combinations(TYPE_PREFIXES, METALS);
export const BRANDS: readonly string[] = list('1|2|3|4|5').flatMap((maker) =>
  list('1|2|3|4|5').map((brand) => `Brand#${maker}${brand}`),
);

// The grammar of comments. In a form, N is a noun, V a verb, J an adjective, D an adverb, X an auxiliary,
// P a prepositional phrase and T a terminator; in a sentence, N and V are whole phrases.
export const SENTENCES: readonly string[] = weighted([3, 'N V T|N V P T|N V N T'], [1, 'N P V N T|N P V P T']);
export const NOUN_PHRASES: readonly string[] = weighted([10, 'N'], [20, 'J N'], [10, 'J, J N'], [50, 'D J N']);
export const VERB_PHRASES: readonly string[] = weighted([30, 'V'], [1, 'X V'], [40, 'V D'], [1, 'X V D']);
export const NOUNS: readonly string[] = weighted(
  [40, 'packages|requests|accounts|deposits'],
  [20, 'foxes|ideas|theodolites|pinto beans|instructions'],
  [10, 'dependencies|excuses|platelets|asymptotes'],
  [5, 'courts|dolphins'],
  [
    1,
    'multipliers|sauternes|warthogs|frets|dinos|attainments|somas|Tiresias|patterns|forges|braids|frays|' +
      'warhorses|dugouts|notornis|epitaphs|pearls|tithes|waters|orbits|gifts|sheaves|depths|sentiments|' +
      'decoys|realms|pains|grouches|escapades|hockey players',
  ],
);
export const VERBS: readonly string[] = weighted(
  [20, 'sleep|wake|are|cajole|haggle'],
  [10, 'nag|use|boost'],
  [5, 'affix|detect|integrate'],
  [
    1,
    'maintain|nod|was|lose|sublate|solve|thrash|promise|engage|hinder|print|x-ray|breach|eat|grow|impress|' +
      'mold|poach|serve|run|dazzle|snooze|doze|unwind|kindle|play|hang|believe|doubt',
  ],
);
export const ADJECTIVES: readonly string[] = weighted(
  [20, 'special|pending|unusual|express'],
  [
    1,
    'furious|sly|careful|blithe|quick|fluffy|slow|quiet|ruthless|thin|close|dogged|daring|brave|stealthy|' +
      'permanent|enticing|idle|busy',
  ],
  [50, 'regular'],
  [40, 'final|ironic'],
  [30, 'even'],
  [20, 'bold'],
  [10, 'silent'],
);
export const ADVERBS: readonly string[] = weighted(
  [1, 'sometimes|always|never'],
  [50, 'furiously|slyly|carefully'],
  [40, 'blithely'],
  [30, 'quickly'],
  [20, 'fluffily'],
  [
    1,
    'slowly|quietly|ruthlessly|thinly|closely|doggedly|daringly|bravely|stealthily|permanently|enticingly|' +
      'idly|busily|regularly|finally|ironically|evenly|boldly|silently',
  ],
);
export const AUXILIARIES: readonly string[] = weighted([
  1,
  'do|may|might|shall|will|would|can|could|should|ought to|must|will have to|shall have to|' +
    'could have to|should have to|must have to|need to|try to',
]);
export const PREPOSITIONS: readonly string[] = weighted(
  [50, 'about|above|according to|across|after'],
  [40, 'against|along'],
  [30, 'alongside of|among'],
  [20, 'around'],
  [10, 'at'],
  [
    1,
    'atop|before|behind|beneath|beside|besides|between|beyond|by|despite|during|except|for|from|' +
      'in place of|inside|instead of|into|near|of|on|outside|over|past|since|through|throughout|to|toward|' +
      'under|until|up|upon|whithout|with|within',
  ],
);
export const TERMINATORS: readonly string[] = weighted([50, '.'], [1, ';|:|?|!|--']);
