import { Suspense } from 'react';
import { loadProduct, PRODUCTS } from '../../../catalog.js';
import { LazyReviews, RefreshedPrice } from './client.jsx';

export const dynamic = 'force-dynamic';

async function StreamedPrice({ id }) {
  return <p className="price">{(await loadProduct(id)).price}</p>;
}

export default async function Page({ params }) {
  const { variant, id } = await params;
  const { name, price, listPrice, paragraphs, reviews } = PRODUCTS[id];
  const prices = {
    streamed: (
      <Suspense fallback={<p className="price">Checking the price</p>}>
        <StreamedPrice id={id} />
      </Suspense>
    ),
    stale: <RefreshedPrice id={id} listPrice={listPrice} />,
  };
  return (
    <article>
      <h1>{name}</h1>
      <h2>Price</h2>
      {prices[variant] ?? <p className="price">{price}</p>}
      <h2>Details</h2>
      {paragraphs.map((text) => (
        <p key={text}>{text}</p>
      ))}
      <h2>Reviews</h2>
      {variant === 'lazy' ? (
        <LazyReviews id={id} />
      ) : (
        <ul>
          {reviews.map((text) => (
            <li className="review" key={text}>
              {text}
            </li>
          ))}
        </ul>
      )}
    </article>
  );
}
