import * as Mui from '@mui/material';
import { useEffect, useState } from 'react';
import { createRoot } from 'react-dom/client';
import { createBrowserRouter, Link, RouterProvider, useParams } from 'react-router';
import { fetchProduct, listChildIds } from './catalog.js';

function ProductPage() {
  const { id } = useParams();
  const [product, setProduct] = useState();
  useEffect(() => void fetchProduct(id).then(setProduct), [id]);
  if (!product) return <Mui.CircularProgress />;
  return (
    <Mui.Container>
      <Mui.CssBaseline />
      <Mui.AppBar position="static">
        <Mui.Toolbar>Lamp shop</Mui.Toolbar>
      </Mui.AppBar>
      <Mui.Card>
        <Mui.Typography variant="h1">{product.name}</Mui.Typography>
        <Mui.Typography className="price">{product.price}</Mui.Typography>
        <Mui.TextField label="Quantity" defaultValue="1" />
        <Mui.Button>Add to cart</Mui.Button>
      </Mui.Card>
      <Mui.List>
        {listChildIds(Number(id)).map((child) => (
          <Mui.ListItemButton key={child} component={Link} to={`/react/${child}`}>
            Product {child}
          </Mui.ListItemButton>
        ))}
      </Mui.List>
    </Mui.Container>
  );
}

const router = createBrowserRouter([{ path: '/react/:id', Component: ProductPage }]);
createRoot(document.querySelector('app-root')).render(<RouterProvider router={router} />);
