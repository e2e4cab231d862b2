const LANGUAGES =
  `en de fr es it pt nl sv da nb fi is pl cs sk sl hr sr hu ro bg ru uk el tr lt lv et ca id ms sw he ar hi
  bn th`.split(/\s+/);
/** Spellings in common use that CLDR lacks. */
const EXTRA_NAMES: Record<string, [name: string, month: number][]> = {
  en: [['sept', 9]],
  de: [
    ['mrz', 3],
    ['janner', 1],
  ],
  es: [['setiembre', 9]],
};

const monthsByLanguage = new Map<string, Map<string, number>>();

/** Returns the month, from 1 to 12, that `word` names in `language` or in English. */
export function findMonth(word: string, language = 'en'): number | undefined {
  const name = normalizeName(word);
  return getMonthNames(language).get(name) ?? getMonthNames('en').get(name);
}

/** Returns the month that `word` names in every language that has the name: "listopad" is October or November. */
export function findMonthInAnyLanguage(word: string): number | undefined {
  const name = normalizeName(word);
  const months = new Set(LANGUAGES.flatMap((language) => getMonthNames(language).get(name) ?? []));
  return months.size === 1 ? [...months][0] : undefined;
}

function getMonthNames(language: string): Map<string, number> {
  return monthsByLanguage.getOrInsertComputed(language, () => {
    const names = new Map(EXTRA_NAMES[language]);
    // Many languages inflect the name when a day accompanies it.
    for (const day of [undefined, 'numeric'] as const) {
      for (const month of ['long', 'short'] as const) {
        const format = new Intl.DateTimeFormat(language, { month, day, calendar: 'gregory', timeZone: 'UTC' });
        for (let index = 0; index < 12; index++) {
          const name = format.formatToParts(Date.UTC(2001, index, 15)).find(({ type }) => type === 'month')!.value;
          names.set(normalizeName(name.replace(/^d(?:e |’)/, '')), index + 1);
        }
      }
    }
    return names;
  });
}

function normalizeName(name: string): string {
  return name
    .toLowerCase()
    .normalize('NFD')
    .replace(/[\u0300-\u036f.॰]/g, '')
    .replaceAll('ı', 'i');
}
