'use client';
import { useEffect, useState } from 'react';

function useProduct(id) {
  const [product, setProduct] = useState();
  useEffect(
    () =>
      void fetch(`/api/${id}`)
        .then((response) => response.json())
        .then(setProduct),
    [id],
  );
  return product;
}

export function RefreshedPrice({ id, listPrice }) {
  return <p className="price">{useProduct(id)?.price ?? listPrice}</p>;
}

export function LazyReviews({ id }) {
  const product = useProduct(id);
  return product ? (
    <ul>
      {product.reviews.map((text) => (
        <li className="review" key={text}>
          {text}
        </li>
      ))}
    </ul>
  ) : (
    <div className="h-24 animate-pulse" />
  );
}
