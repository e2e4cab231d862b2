<script setup>
const { variant, id } = useRoute().params;
const { data: product } = await useFetch(`/api/${id}`);
const { data: live } = useFetch(`/api/${id}`, {
  key: 'live',
  server: false,
  immediate: variant === 'stale' || variant === 'lazy',
});
</script>

<template>
  <main>
    <article>
      <h1>{{ product.name }}</h1>
      <h2>Price</h2>
      <p class="price">{{ variant === 'stale' ? (live?.price ?? product.listPrice) : product.price }}</p>
      <h2>Details</h2>
      <p v-for="text in product.paragraphs">{{ text }}</p>
      <h2>Reviews</h2>
      <p v-if="variant === 'lazy' && !live">Bewertungen werden geladen…</p>
      <ul v-else>
        <li v-for="text in product.reviews" class="review">{{ text }}</li>
      </ul>
    </article>
  </main>
</template>
