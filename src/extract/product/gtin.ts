/** Returns the digits of `text` if they are a GTIN-8, -12, -13 or -14 with a valid check digit. */
export function parseGtin(text: string | undefined): string | undefined {
  const digits = text?.replace(/[\s-]/g, '') ?? '';
  if (!/^(?:\d{8}|\d{12,14})$/.test(digits) || Number(digits) === 0) return undefined;
  const sum = digits
    .split('')
    .reduce((total, digit, index) => total + Number(digit) * ((digits.length - index) % 2 ? 1 : 3), 0);
  return sum % 10 === 0 ? digits : undefined;
}
