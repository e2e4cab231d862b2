// Deterministic seed content for the instances in this directory.

export interface SeedArticle {
  title: string;
  slug: string;
  category: string;
  material: string;
  author: string;
  /** YYYY-MM-DD. */
  date: string;
  price: string;
  paragraphs: string[];
}

const MATERIALS = ['Brass', 'Oak', 'Glass', 'Copper', 'Linen', 'Steel', 'Clay'];
const CATEGORIES = ['lamp', 'stool', 'vase', 'clock', 'shelf'];
const AUTHORS = ['Workshop Editor', 'Catalogue Desk', 'Guest Writer'];

export function createArticles(count: number): SeedArticle[] {
  return Array.from({ length: count }, (_, index) => {
    const material = MATERIALS[index % MATERIALS.length]!;
    const category = CATEGORIES[index % CATEGORIES.length]!;
    const title = `${material} ${category} ${index + 1}`;
    return {
      title,
      slug: title.toLowerCase().replaceAll(' ', '-'),
      category,
      material,
      author: AUTHORS[index % AUTHORS.length]!,
      date: new Date(Date.UTC(2020, 0, 3 + index)).toISOString().slice(0, 10),
      price: (19.5 + 3.25 * index).toFixed(2),
      paragraphs: [
        `${title} is made by hand in batches of ${12 + index}. Each piece is sanded twice, oiled and left to dry for a week before it is inspected, numbered and packed in a box of recycled card.`,
        `The ${material.toLowerCase()} comes from a supplier in the next valley. A ${category} of this kind needs little care: wipe it with a dry cloth, and keep it away from radiators and direct sunlight.`,
      ],
    };
  });
}
