<script>
  import { onMount } from 'svelte';

  const { data } = $props();
  let live = $state();
  onMount(async () => {
    if (data.variant === 'stale' || data.variant === 'lazy')
      live = await (await fetch(`/api/${data.product.id}`)).json();
  });
</script>

<main>
  <article>
    <h1>{data.product.name}</h1>
    <h2>Price</h2>
    {#if data.streamed}
      {#await data.streamed}<p>One moment</p>{:then { price }}<p class="price">{price}</p>{/await}
    {:else}
      <p class="price">{data.variant === 'stale' ? (live?.price ?? data.product.listPrice) : data.product.price}</p>
    {/if}
    <h2>Details</h2>
    {#each data.product.paragraphs as text}<p>{text}</p>{/each}
    <h2>Reviews</h2>
    {#if data.variant !== 'lazy' || live}
      <ul>
        {#each data.product.reviews as text}<li class="review">{text}</li>{/each}
      </ul>
    {/if}
  </article>
</main>
