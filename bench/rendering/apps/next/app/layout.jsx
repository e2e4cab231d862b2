export default function Layout({ children }) {
  return (
    <html lang="en">
      <body>
        <nav>
          <a href="/">Shop</a>
        </nav>
        <main>{children}</main>
      </body>
    </html>
  );
}
