import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Page } from '../../page/page.ts';
import { convertValue } from './convert.ts';
import { parseDate, parseDateTime } from './date.ts';
import { getPageLocale } from './locale.ts';
import { parseMoney } from './money.ts';
import { parseInteger, parseNumber } from './number.ts';
import { VALUE_TYPES } from './types.ts';

const LOCALES = `en-US en-GB en-IN de-DE de-CH fr-FR es-ES es-MX it-IT pt-BR nl-NL sv-SE fi-FI pl-PL cs-CZ hu-HU ru-RU
  uk-UA tr-TR el-GR ja-JP zh-CN ko-KR vi-VN id-ID hi-IN`.split(/\s+/);
const localeArbitrary = fc.constantFrom(...LOCALES);

describe('numbers', () => {
  test.each([
    ['1,234', 'en', 1234],
    ['1,234', 'de', 1.234],
    ['1,234', undefined, undefined],
    ['0.125', 'de', 0.125],
    ['1.234,5 kg', 'en', 1234.5],
    ['12,34,567', undefined, 1_234_567],
    ['−3.5 °C', undefined, -3.5],
    ['85 m2', undefined, 85],
    ['1.2k views', undefined, 1200],
    ['1,5 Mio.', 'de', 1_500_000],
    ['5 km', undefined, 5],
    ['2.5e-3', undefined, 0.0025],
    ['١٢٫٥', undefined, 12.5],
    ['10–20', undefined, undefined],
    ['2024 100', undefined, undefined],
    ['1.2.3', undefined, undefined],
    ['1½', undefined, undefined],
    ['(1,200.00)', 'en', undefined],
    ['12345678901234567890', undefined, undefined],
    ['none', undefined, undefined],
  ])('%s in %s is %s', (text, locale, expected) => {
    expect(parseNumber(text, { locale })).toBe(expected);
  });

  test('an integer is never rounded', () => {
    expect(['1,234 reviews', '(12)', '4.5'].map((text) => parseInteger(text))).toEqual([1234, 12, undefined]);
  });

  test('reads what Intl formats', async () => {
    const property = fc.property(fc.integer(), localeArbitrary, (thousandths, locale) => {
      expect(parseNumber((thousandths / 1000).toLocaleString(locale), { locale })).toBe(thousandths / 1000);
    });
    await fc.assert(property, { seed: 1, numRuns: 500 });
  });
});

describe('money', () => {
  test.each([
    ['$1,299.50', 'en-US', 1299.5, 'USD'],
    ['$24', 'en', 24, '$'],
    ['$24 CAD', 'en-US', 24, 'CAD'],
    ['US $24', undefined, 24, 'USD'],
    ['1.299 €', undefined, 1299, 'EUR'],
    ['Rp 45.000', 'en-US', 45_000, 'IDR'],
    ['1,799 €', 'de', 1.799, 'EUR'],
    ['KWD 12.500', undefined, 12.5, 'KWD'],
    ['249,- kr', 'nb', 249, 'NOK'],
    ['$18. 75', undefined, 18.75, '$'],
    ['14€90', 'fr', 14.9, 'EUR'],
    ['$13²⁷', undefined, 13.27, '$'],
    ['-$5.00', undefined, -5, '$'],
    ['Was £30.00 Now £24.50', undefined, 24.5, 'GBP'],
    ['24,50 € statt 30,00 €', undefined, 24.5, 'EUR'],
    ['Original price was: $30.00. Current price is: $24.50.', undefined, 24.5, '$'],
    ['$24.50 Save $5.50 (18%)', undefined, 24.5, '$'],
    ['3,99 € (7,98 € / 1 kg)', undefined, 3.99, 'EUR'],
    ['2 for $5.99', undefined, 5.99, '$'],
    ['$1.2 million', undefined, 1_200_000, '$'],
    ['税込1,980円', 'ja', 1980, 'JPY'],
    ['19.90', undefined, 19.9, undefined],
    ['Free', undefined, 0, undefined],
  ])('%s in %s is %s %s', (text, locale, amount, currency) => {
    expect(parseMoney(text, { locale })).toEqual({ amount, currency });
  });

  test.each(['$10 – $20', '10-20 €', '$10 to 20', '$30.00 $24.50', '$3.499', '-20%', 'Call us'])(
    '%s has no single price',
    (text) => expect(parseMoney(text)).toBeUndefined(),
  );

  test('reads what Intl formats', async () => {
    const currencies = fc.constantFrom('EUR', 'GBP', 'PLN', 'BRL', 'CHF', 'CZK');
    const property = fc.property(fc.nat(), localeArbitrary, currencies, (cents, locale, currency) => {
      const text = (cents / 100).toLocaleString(locale, { style: 'currency', currency });
      expect(parseMoney(text, { locale }), text).toEqual({ amount: cents / 100, currency });
    });
    await fc.assert(property, { seed: 1, numRuns: 500 });
  });
});

describe('dates', () => {
  test.each([
    ['05/03/2024', 'en-US', '2024-05-03'],
    ['05/03/2024', 'en-GB', '2024-03-05'],
    ['05/03/2024', 'en', undefined],
    ['25/03/2024', undefined, '2024-03-25'],
    ['5.3.2024', undefined, '2024-03-05'],
    ['05/03/75', 'en-GB', undefined],
    ['Posted on March 5th, 2024 by Ann', undefined, '2024-03-05'],
    ['mar. 5 mai 2024', 'fr', '2024-05-05'],
    ['5 października 2024', undefined, '2024-10-05'],
    ['5-Mar-24', undefined, '2024-03-05'],
    ['2024-03-05T23:30:00-08:00', undefined, '2024-03-05'],
    ['5 มีนาคม 2567', 'th', '2024-03-05'],
    ['31 April 2024', undefined, undefined],
    ['3–5 May 2024', undefined, undefined],
    ['1 May 2024, updated 2 June 2024', undefined, undefined],
    ['March 2024', undefined, undefined],
    ['3 days ago', undefined, undefined],
    ['Sun hat', undefined, undefined],
  ])('%s in %s is %s', (text, locale, expected) => {
    expect(parseDate(text, { locale })).toBe(expected);
  });

  test.each([
    ['2024-03-05T14:30:00+0100', '2024-03-05T14:30:00+01:00'],
    ['2024-03-05T14:30:00.123456Z', '2024-03-05T14:30:00.123Z'],
    ['2024-03-05 14:30:00-05:00', '2024-03-05T14:30:00-05:00'],
    ['Tue, 05 Mar 2024 14:30:00 GMT', '2024-03-05T14:30:00Z'],
    ['Tue Mar 05 14:30:00 +0000 2024', '2024-03-05T14:30:00Z'],
    ['March 5, 2024 at 12:05 am PST', '2024-03-05T00:05:00-08:00'],
    ['14:30, 5 March 2024', '2024-03-05T14:30:00'],
    ['5. März 2024 um 14.30 Uhr', '2024-03-05T14:30:00'],
    ['5 March 2024, 10:00-12:00', undefined],
    ['5 March 2024', undefined],
  ])('%s is the datetime %s', (text, expected) => {
    expect(parseDateTime(text)).toBe(expected);
  });

  test('reads what Intl formats', async () => {
    const dates = fc.date({ min: new Date('2001-01-01'), max: new Date('2029-01-01'), noInvalidDate: true });
    const styles = fc.constantFrom('short', 'medium', 'long', 'full');
    const property = fc.property(dates, localeArbitrary, styles, (date, locale, dateStyle) => {
      const text = date.toLocaleDateString(locale, { dateStyle, timeZone: 'UTC' });
      expect(parseDate(text, { locale }), text).toBe(date.toISOString().slice(0, 10));
    });
    await fc.assert(property, { seed: 1, numRuns: 500 });
  });
});

test.each([
  ['Yes', 'boolean', true],
  ['Nein', 'boolean', false],
  ['Maybe', 'boolean', undefined],
  ['../a b', 'url', undefined],
  ['../a', 'url', 'https://shop.example/a'],
  ['javascript:a.b()', 'url', undefined],
  [1_709_649_000, 'datetime', '2024-03-05T14:30:00Z'],
  [1.5, 'integer', undefined],
  [{}, 'number', undefined],
])('%j as %s is %s', (value, type, expected) => {
  expect(convertValue(value, type, { baseUrl: 'https://shop.example/b/c' })).toBe(expected);
});

test('no text or locale throws', async () => {
  const text = fc.string({ unit: fc.constantFrom(...'0129.,-/: $€eMay%('.split('')) });
  const property = fc.property(text, fc.constantFrom(...VALUE_TYPES), fc.string(), (value, type, locale) => {
    expect(convertValue(value, type, { locale })).not.toBeNaN();
  });
  await fc.assert(property, { seed: 1, numRuns: 1000 });
});

test('og:locale adds a region to the language of the page', () => {
  const readLocale = (lang) =>
    getPageLocale(new Page({ body: `<html lang="${lang}"><meta property="og:locale" content="en_GB">` }));
  expect(['en', 'de', 'en-US'].map(readLocale)).toEqual(['en-GB', 'de', 'en-US']);
});
